func.func @f(%a: memref<96x40xf32>, %b: memref<40x48xf32>, %c: memref<96x48xf32>) {
  linalg.matmul ins(%a, %b : memref<96x40xf32>, memref<40x48xf32>) outs(%c : memref<96x48xf32>)
  return
}
