// Tiling first leaves no linalg op, but the same buffers for kernels to reach.
// RUN: tilecast-opt %s --tilecast-select-tiles --tilecast-apply-tiles -o %t.mlir
// RUN: tilecast-opt %t.mlir --tilecast-lower-to-nvvm | FileCheck %s --implicit-check-not=@malloc

// The tile needs more shared memory than these have.
// RUN: not tilecast-opt %t.mlir --tilecast-lower-to-nvvm=target=rtx3090 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: not tilecast-opt %t.mlir --tilecast-lower-to-nvvm=chip=sm_86 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: not tilecast-opt %s --tilecast-apply-tiles=target=rtx3090 2>&1 | FileCheck %s --check-prefix=APPLY
// APPLY: error: cannot tile 'linalg.matmul' as configured: {{.*}}shared memory
// SMALL: error: cannot launch this on {{rtx3090|a6000}}: {{.*}}shared memory
// RUN: not tilecast-opt %s --tilecast-lower-to-nvvm=chip=sm_75 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: error: cannot tile for 'sm_75' without a description of the GPU

// CHECK-LABEL: llvm.func @temporary
// CHECK: llvm.call @mgpuMemAlloc
// CHECK: gpu.launch_func
// CHECK: llvm.call @mgpuMemFree
func.func @temporary(%a: memref<128x128xf32>, %b: memref<128x128xf32>) {
  %c = memref.alloc() : memref<128x128xf32>
  linalg.matmul {tilecast.config = #tilecast.config<block = [128, 128, 64], thread = [8, 8, 64]>}
      ins(%a, %b : memref<128x128xf32>, memref<128x128xf32>) outs(%c : memref<128x128xf32>)
  memref.dealloc %c : memref<128x128xf32>
  return
}

!global = memref<8x8xf32, #gpu.address_space<global>>

// CHECK-LABEL: llvm.func @global_space
// CHECK-SAME: !llvm.ptr<1>
func.func @global_space(%a: !global, %b: !global, %c: !global) {
  linalg.matmul ins(%a, %b : !global, !global) outs(%c : !global)
  return
}
