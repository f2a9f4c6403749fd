// A dense layer with a ReLU. layer.c calls it.

!x = tensor<4x256xf32>
!w = tensor<256x128xf32>
!y = tensor<4x128xf32>

func.func @layer(%x: !x, %w: !w) -> !y {
  %zeros = arith.constant dense<0.0> : !y
  %product = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  %empty = tensor.empty() : !y
  %y = linalg.max ins(%product, %zeros : !y, !y) outs(%empty : !y) -> !y
  return %y : !y
}
