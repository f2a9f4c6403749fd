// Bufferization must see that a kernel reads a tensor, whatever runs before it.
// Here an op would like to negate the tensor in place between two such reads.

// DEFINE: %{cleanup} =
// DEFINE: %{check} = tilecast-opt %s --tilecast-select-tiles --tilecast-apply-tiles %{cleanup} \
// DEFINE:   | sed '/^}/,$d' > %t.mlir && sed -n 's/@tiled/@untiled/; /^func.func/,$p' %s >> %t.mlir \
// DEFINE:   && echo '}' >> %t.mlir && tilecast check %t.mlir --function=tiled --reference=untiled

// REDEFINE: %{cleanup} = --canonicalize
// RUN: %{check}
// REDEFINE: %{cleanup} = --cse
// RUN: %{check}
// REDEFINE: %{cleanup} = --loop-invariant-code-motion --cse --canonicalize
// RUN: %{check}

func.func @tiled(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>)
    -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %p = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%b : tensor<8x8xf32>) -> tensor<8x8xf32>
  %q = linalg.matmul ins(%p, %b : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%b : tensor<8x8xf32>) -> tensor<8x8xf32>
  %negated = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                             iterator_types = ["parallel", "parallel"]}
      outs(%p : tensor<8x8xf32>) {
  ^bb0(%x: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> tensor<8x8xf32>
  %r = linalg.matmul ins(%p, %b : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%q : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %negated, %r : tensor<8x8xf32>, tensor<8x8xf32>
}

// Nothing is left of what kept the reads visible.
// RUN: tilecast-opt %s --tilecast-select-tiles --tilecast-apply-tiles \
// RUN:   --one-shot-bufferize --canonicalize | FileCheck %s --implicit-check-not=execute_region
// CHECK-COUNT-3: gpu.launch
