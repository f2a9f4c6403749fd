// Two ops that want different blocks, for upstream's parallel-loop pipeline.
// docs/own-generator.md has the commands.

func.func @layer(%x: tensor<100x60xf32>, %w: tensor<60x72xf32>, %y: tensor<100x72xf32>,
                 %sums: tensor<100xf32>) -> tensor<100xf32> {
  %product = linalg.matmul ins(%x, %w : tensor<100x60xf32>, tensor<60x72xf32>)
                           outs(%y : tensor<100x72xf32>) -> tensor<100x72xf32>
  %result = linalg.reduce { arith.addf } ins(%product : tensor<100x72xf32>)
                                         outs(%sums : tensor<100xf32>) dimensions = [1]
  return %result : tensor<100xf32>
}
