// c = a * b, with sizes that no common tile divides.
func.func @matmul(%a: memref<1000x768xf32>, %b: memref<768x1500xf32>,
                  %c: memref<1000x1500xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<1000x1500xf32>)
  linalg.matmul ins(%a, %b : memref<1000x768xf32>, memref<768x1500xf32>)
                outs(%c : memref<1000x1500xf32>)
  return
}
