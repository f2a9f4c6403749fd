// RUN: not tilecast-opt %s --tilecast-apply-tiles --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=gpu.launch

!m = memref<64x64xf32>

// CHECK: error: cannot tile
// CHECK: IR Dump After
// CHECK-COUNT-2: linalg.matmul
func.func @second_is_illegal(%a: !m, %b: !m, %c: !m) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32, 8]>} ins(%a, %b : !m, !m) outs(%c : !m)
  linalg.matmul {tilecast.config = #tilecast.config<block = [4, 4, 8]>} ins(%a, %b : !m, !m) outs(%c : !m)
  return
}
