// REQUIRES: ptxas
// RUN: tilecast compile %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=ld.global --implicit-check-not=st.global \
// RUN:   --implicit-check-not=bar.sync --implicit-check-not=shfl <%t.ptx
// RUN: ptxas -v -arch=sm_90 %t.ptx -o %t.cubin 2>&1 | FileCheck %s --check-prefix=PTXAS

// PTXAS-COUNT-4: {{ }}0 bytes stack frame, 0 bytes spill stores

// With more than 2^32 elements, and all loads before the first store.
// CHECK-LABEL: .entry huge_kernel
// CHECK: mul.wide.u32
// CHECK-COUNT-2: ld.global.v4.b32
// CHECK-COUNT-2: st.global.v4.b32
func.func @huge(%a: memref<65536x70000xf16>, %b: memref<65536x70000xf16>) {
  linalg.negf {tilecast.config = #tilecast.config<block = [1, 4096], thread = [1, 16]>}
      ins(%a : memref<65536x70000xf16>) outs(%b : memref<65536x70000xf16>)
  return
}

// CHECK-LABEL: .entry transpose_kernel
// CHECK-COUNT-4: ld.global.v{{2.b64|4.b32}}
// CHECK-COUNT-4: st.shared.v{{2.b64|4.b32}}
// CHECK: bar.sync
// CHECK-COUNT-4: ld.shared.v{{2.b64|4.b32}}
// CHECK-COUNT-4: st.global.v{{2.b64|4.b32}}
func.func @transpose(%a: memref<512x1024xf32>, %b: memref<1024x512xf32>) {
  linalg.transpose ins(%a : memref<512x1024xf32>) outs(%b : memref<1024x512xf32>) permutation = [1, 0]
      {tilecast.config = #tilecast.config<block = [64, 64], thread = [4, 4], stages = 1>}
  return
}

// A warp to a row needs no barrier.
// CHECK-LABEL: .entry row_sum_kernel
// CHECK: ld.global.b32
// CHECK-COUNT-4: ld.global.v{{2.b64|4.b32}}
// CHECK-COUNT-5: shfl.sync.bfly
// CHECK: st.global.b32
func.func @row_sum(%a: memref<1000x512xf32>, %b: memref<1000xf32>) {
  linalg.reduce {arith.addf} ins(%a : memref<1000x512xf32>) outs(%b : memref<1000xf32>) dimensions = [1]
      {tilecast.config = #tilecast.config<block = [4, 512], thread = [1, 16]>}
  return
}

// The row is read once, and each `exp` is computed once, although the tile
// reaches past the end.
// CHECK-LABEL: .entry softmax_kernel
// CHECK-COUNT-2: ld.global.v{{2.b64|4.b32}}
// CHECK-COUNT-5: shfl.sync.bfly
// CHECK-COUNT-8: ex2.approx
// CHECK-COUNT-5: shfl.sync.bfly
// CHECK-NOT: ex2.approx
// CHECK: st.global.v{{2.b64|4.b32}}
// CHECK-NOT: ex2.approx
// CHECK: st.global.v{{2.b64|4.b32}}
func.func @softmax(%a: memref<1000x200xf32>, %b: memref<1000x200xf32>) {
  linalg.softmax {tilecast.config = #tilecast.config<block = [4, 256], thread = [1, 8]>}
      dimension(1) ins(%a : memref<1000x200xf32>) outs(%b : memref<1000x200xf32>)
  return
}
