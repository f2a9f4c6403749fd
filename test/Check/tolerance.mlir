// RUN: not tilecast check %s --reference=reference --format=json 2>/dev/null | FileCheck %s

// Sums of 4096 terms, on tensors.
!rows = tensor<16x4096xf32>
!sums = tensor<16xf32>

func.func private @only_declared(!sums)

func.func @reference(%in: !rows) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.reduce {arith.addf} ins(%in : !rows) outs(%zeros : !sums) dimensions = [1]
  return %sums : !sums
}

// CHECK: "function":"reordered","status":"passed"
func.func @reordered(%in: !rows) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %partZeros = arith.constant dense<0.0> : tensor<16x64xf32>
  %split = tensor.expand_shape %in [[0], [1, 2]] output_shape [16, 64, 64] : !rows into tensor<16x64x64xf32>
  %parts = linalg.reduce {arith.addf} ins(%split : tensor<16x64x64xf32>) outs(%partZeros : tensor<16x64xf32>) dimensions = [1]
  %sums = linalg.reduce {arith.addf} ins(%parts : tensor<16x64xf32>) outs(%zeros : !sums) dimensions = [1]
  return %sums : !sums
}

// CHECK: "function":"drops_a_term","status":"mismatch","reason":"result0[0] is
// CHECK-SAME: "mismatches":16
func.func @drops_a_term(%in: !rows) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %most = tensor.extract_slice %in[0, 0] [16, 4095] [1, 1] : !rows to tensor<16x4095xf32>
  %sums = linalg.reduce {arith.addf} ins(%most : tensor<16x4095xf32>) outs(%zeros : !sums) dimensions = [1]
  return %sums : !sums
}

// CHECK: "function":"loses_precision","status":"mismatch"
func.func @loses_precision(%in: !rows) -> !sums {
  %narrow = arith.truncf %in : !rows to tensor<16x4096xf16>
  %wide = arith.extf %narrow : tensor<16x4096xf16> to !rows
  %sums = call @reference(%wide) : (!rows) -> !sums
  return %sums : !sums
}

// CHECK: "function":"never_writes","status":"mismatch","reason":"result0[0] is NaN
func.func @never_writes(%in: !rows) -> !sums {
  %empty = tensor.empty() : !sums
  return %empty : !sums
}

// CHECK: "function":"other_shape","status":"mismatch","reason":"result0 has the shape 15, but should have 16"
func.func @other_shape(%in: !rows) -> tensor<15xf32> {
  %zeros = arith.constant dense<0.0> : tensor<15xf32>
  return %zeros : tensor<15xf32>
}

// CHECK: "function":"freed","status":"fault","reason":"a result is freed or outside its buffer"
func.func @freed(%in: !rows) -> memref<16xf32> {
  %buffer = memref.alloc() : memref<16xf32>
  memref.dealloc %buffer : memref<16xf32>
  return %buffer : memref<16xf32>
}
