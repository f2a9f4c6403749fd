// A linear layer for any number of rows.
func.func @linear(%x: memref<?x4096xf32>, %w: memref<4096x4096xf32>, %y: memref<?x4096xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<?x4096xf32>)
  linalg.matmul ins(%x, %w : memref<?x4096xf32>, memref<4096x4096xf32>) outs(%y : memref<?x4096xf32>)
  return
}
