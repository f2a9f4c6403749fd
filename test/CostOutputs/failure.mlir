// A fault in the second kernel leaves the first as it was.
// RUN: not tilecast-opt %s --tilecast-annotate-cost --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=tilecast.cost
// RUN: not tilecast-opt %s --tilecast-emit-cost-functions --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=tilecast.cost
// RUN: not tilecast analyze %s 2>/dev/null | count 0

// CHECK: error: {{.*}}tilecast.expected_taken
// CHECK: gpu.func @good
gpu.module @m {
  gpu.func @good() kernel { gpu.return }
  gpu.func @bad(%x: f32) kernel {
    %nan = arith.cmpf uno, %x, %x : f32
    scf.if %nan {
      gpu.barrier
    } {tilecast.expected_taken = 2.0}
    gpu.return
  }
}
