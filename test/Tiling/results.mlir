// The kernels give the untiled ops' results. test/Unit/Codegen draws many more
// shapes, layouts and configurations.
// RUN: tilecast check %s --format=json | FileCheck %s

// CHECK-COUNT-7: "status":"passed"
// CHECK-NOT: "status"

func.func @primes(%a: memref<67x131xf32>, %b: memref<131x101xf32>, %c: memref<67x101xf32>) {
  linalg.matmul ins(%a, %b : memref<67x131xf32>, memref<131x101xf32>) outs(%c : memref<67x101xf32>)
  return
}

func.func @one_element(%a: memref<1x1xf32>, %b: memref<1x1xf32>, %c: memref<1x1xf32>) {
  linalg.matmul ins(%a, %b : memref<1x1xf32>, memref<1x1xf32>) outs(%c : memref<1x1xf32>)
  return
}

func.func @large_tile(%a: memref<140x52xf32>, %b: memref<52x260xf32>, %c: memref<140x260xf32>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [128, 256, 16], thread = [8, 16, 16]>}
      ins(%a, %b : memref<140x52xf32>, memref<52x260xf32>) outs(%c : memref<140x260xf32>)
  return
}

// More rows of blocks than the grid's y axis can hold.
func.func @folded_grid(%a: memref<65600x1xf32>, %b: memref<1x33xf32>, %c: memref<65600x33xf32>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [1, 32, 1], thread = [1, 1, 1]>}
      ins(%a, %b : memref<65600x1xf32>, memref<1x33xf32>) outs(%c : memref<65600x33xf32>)
  return
}

!t = tensor<36x36xf32>

// One tensor is input and output at once, and is used again.
func.func @tensors_keep_their_values(%a: !t, %c: !t) -> (!t, !t) {
  %r = linalg.matmul ins(%a, %c : !t, !t) outs(%c : !t) -> !t
  %s = linalg.matmul ins(%r, %c : !t, !t) outs(%c : !t) -> !t
  return %r, %s : !t, !t
}

func.func @shared_fill(%a: !t, %b: !t) -> (!t, !t, !t) {
  %two = arith.constant 2.0 : f32
  %empty = tensor.empty() : !t
  %c = linalg.fill ins(%two : f32) outs(%empty : !t) -> !t
  %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %s = linalg.matmul ins(%r, %c : !t, !t) outs(%c : !t) -> !t
  return %r, %s, %c : !t, !t, !t
}

// Padding that multiplied these by zero would make NaNs.
func.func @infinities(%a: memref<5x11xf32>, %b: memref<11x7xf32>, %c: memref<5x7xf32>) {
  %infinity = arith.constant 0x7F800000 : f32
  %row = arith.constant 4 : index
  %first = arith.constant 0 : index
  memref.store %infinity, %a[%row, %first] : memref<5x11xf32>
  memref.store %infinity, %b[%first, %row] : memref<11x7xf32>
  linalg.matmul {tilecast.config = #tilecast.config<block = [16, 16, 8], thread = [2, 2, 4]>}
      ins(%a, %b : memref<5x11xf32>, memref<11x7xf32>) outs(%c : memref<5x7xf32>)
  return
}
