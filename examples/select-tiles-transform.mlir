// Upstream's transform ops make the kernel, with sizes that Tilecast chooses.
// docs/own-generator.md has the commands.

func.func @matmul(%a: memref<100x60xf32>, %b: memref<60x72xf32>, %c: memref<100x72xf32>) {
  linalg.matmul ins(%a, %b : memref<100x60xf32>, memref<60x72xf32>) outs(%c : memref<100x72xf32>)
  return
}

module @schedule attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile_sizes, %num_threads = transform.tilecast.select_tiles %matmul {target = "h100", threads = 256}
        : (!transform.any_op) -> (!transform.param<i64>, !transform.param<i64>)

    %tile, %blocks = transform.structured.tile_using_forall %matmul tile_sizes *(%tile_sizes)
        (mapping = [#gpu.block<y>, #gpu.block<x>])
        : (!transform.any_op, !transform.param<i64>) -> (!transform.any_op, !transform.any_op)
    %element, %threads = transform.structured.tile_using_forall %tile num_threads *(%num_threads)
        (mapping = [#gpu.thread<linear_dim_1>, #gpu.thread<linear_dim_0>])
        : (!transform.any_op, !transform.param<i64>) -> (!transform.any_op, !transform.any_op)

    %function = transform.get_parent_op %blocks {op_name = "func.func"}
        : (!transform.any_op) -> !transform.any_op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch
        : (!transform.any_op) -> !transform.any_op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [256, 1, 1] sync_after_distribute = false
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
