// Ops that differ in a constant cost the same, but have their own entries.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: sed '/^func.func @other/,$d' %s > tuned.mlir
// RUN: %tune tuned.mlir --tuning-log=log --budget=1
// RUN: tilecast select %s --tuning-log=log | FileCheck %s

// CHECK: @tuned:
// CHECK: the tuning log's winner
// CHECK: @other:
// CHECK-NOT: tuning log
func.func @tuned(%x: memref<64x512xf32>) {
  %c = arith.constant 1.0 : f32
  linalg.fill ins(%c : f32) outs(%x : memref<64x512xf32>)
  return
}

func.func @other(%x: memref<64x512xf32>) {
  %c = arith.constant 2.0 : f32
  linalg.fill ins(%c : f32) outs(%x : memref<64x512xf32>)
  return
}
