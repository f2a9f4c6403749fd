// RUN: not tilecast check %s --target=h100 --format=json 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t.err
// RUN: not tilecast check %s --function=no_kernel 2>&1 | FileCheck %s --check-prefix=NOTHING

// CHECK: "function":"ragged","status":"passed","launches":1,"elements":4447,"mismatches":0
func.func @ragged(%a: memref<37x29xf32>, %b: memref<29x51xf32>, %c: memref<37x51xf32>, %other: memref<8xi8>) {
  linalg.matmul ins(%a, %b : memref<37x29xf32>, memref<29x51xf32>) outs(%c : memref<37x51xf32>)
  return
}

// CHECK: "function":"tensors","status":"passed","launches":1
func.func @tensors(%a: tensor<24x40xf32>, %b: tensor<40x20xf32>) -> tensor<24x20xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<24x20xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<24x20xf32>) -> tensor<24x20xf32>
  %c = linalg.matmul ins(%a, %b : tensor<24x40xf32>, tensor<40x20xf32>) outs(%zeros : tensor<24x20xf32>) -> tensor<24x20xf32>
  return %c : tensor<24x20xf32>
}

// CHECK: "function":"large","status":"too_large"
func.func @large(%a: memref<1024x1024xf32>, %b: memref<1024x1024xf32>, %c: memref<1024x1024xf32>) {
  // ERROR: :[[@LINE+1]]:3: error: execution takes more than 4000000000 steps
  linalg.matmul ins(%a, %b : memref<1024x1024xf32>, memref<1024x1024xf32>) outs(%c : memref<1024x1024xf32>)
  return
}

// CHECK: "function":"no_kernel","status":"skipped","reason":"it launches no kernel"
// NOTHING: error: nothing was checked
func.func @no_kernel() {
  return
}
