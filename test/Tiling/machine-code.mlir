// REQUIRES: ptxas
// RUN: tilecast compile %s -o %t.ptx
// RUN: FileCheck %s <%t.ptx
// RUN: ptxas -v -arch=sm_90 %t.ptx -o %t.cubin 2>&1 | FileCheck %s --check-prefix=PTXAS

// The loop over a tile is unrolled: 8 steps of 8 by 8 multiply-adds.
// CHECK: ld.global.v4
// CHECK: ld.shared.v4
// CHECK-COUNT-512: fma.rn.f32
// CHECK-NOT: fma.rn.f32
// CHECK: st.global.v4
// PTXAS: 0 bytes stack frame, 0 bytes spill stores
func.func @ragged(%a: memref<1000x500xf32>, %b: memref<500x900xf32>, %c: memref<1000x900xf32>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [128, 128, 8], thread = [8, 8, 8]>}
      ins(%a, %b : memref<1000x500xf32>, memref<500x900xf32>) outs(%c : memref<1000x900xf32>)
  return
}
