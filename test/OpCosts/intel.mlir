// RUN: %totals | FileCheck %s --match-full-lines

!a = !xegpu.tensor_desc<8x16xf16>
!b = !xegpu.tensor_desc<16x16xf16>
!c = !xegpu.tensor_desc<8x16xf32>
#wg = #xegpu.layout<sg_layout = [2, 2], sg_data = [32, 32]>

// The first four kernels do the same for each of two subgroups: load 8*16 +
// 16*16 f16 (768 bytes), multiply them (2*8*16*16 = 4096), negate the 128
// results and store them (512 bytes).
gpu.module @m {
  // CHECK: subgroup_level: exact flops=256 global_load_bytes=1536 global_store_bytes=1024 tensor_flops=8192
  gpu.func @subgroup_level(%in: memref<64x64xf16>, %out: memref<64x64xf32>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %at = xegpu.create_nd_tdesc %in : memref<64x64xf16> -> !a
    %bt = xegpu.create_nd_tdesc %in : memref<64x64xf16> -> !b
    %ct = xegpu.create_nd_tdesc %out : memref<64x64xf32> -> !c
    xegpu.prefetch_nd %at[8, 0] : !a
    %a = xegpu.load_nd %at[0, 0] : !a -> vector<8x16xf16>
    %b = xegpu.load_nd %bt[0, 0] : !b -> vector<16x16xf16>
    %c = xegpu.dpas %a, %b : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32>
    %d = arith.negf %c : vector<8x16xf32>
    xegpu.store_nd %d, %ct[0, 0] : vector<8x16xf32>, !c
    gpu.return
  }

  // CHECK: lane_level: exact flops=256 global_load_bytes=1536 global_store_bytes=1024 tensor_flops=8192
  gpu.func @lane_level(%at: !a, %bt: !b, %ct: !c) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %a = xegpu.load_nd %at[0, 0] : !a -> vector<8xf16>
    %b = xegpu.load_nd %bt[0, 0] : !b -> vector<16xf16>
    %c = xegpu.dpas %a, %b : vector<8xf16>, vector<16xf16> -> vector<8xf32>
    %d = arith.negf %c : vector<8xf32>
    xegpu.store_nd %d, %ct[0, 0] : vector<8xf32>, !c
    gpu.return
  }

  // Here a work item is a whole subgroup.
  // CHECK: vector_compute: exact flops=256 global_load_bytes=1536 global_store_bytes=1024 tensor_flops=8192
  gpu.func @vector_compute(%at: !a, %bt: !b, %ct: !c) kernel
      attributes {VectorComputeFunctionINTEL, known_block_size = array<i32: 2, 1, 1>,
                  known_grid_size = array<i32: 1, 1, 1>} {
    %a = xegpu.load_nd %at[0, 0] : !a -> vector<8x16xf16>
    %b = xegpu.load_nd %bt[0, 0] <{packed}> : !b -> vector<8x16x2xf16>
    %c = xegpu.dpas %a, %b : vector<8x16xf16>, vector<8x16x2xf16> -> vector<8x16xf32>
    %d = arith.negf %c : vector<8x16xf32>
    xegpu.store_nd %d, %ct[0, 0] : vector<8x16xf32>, !c
    gpu.return
  }

  // CHECK: xevm: exact flops=256 global_load_bytes=1536 global_store_bytes=1024 tensor_flops=8192
  gpu.func @xevm(%p: !llvm.ptr<1>, %i: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %a = xevm.blockload2d %p, %i, %i, %i, %i, %i <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32,
        tile_height = 8 : i32, v_blocks = 1 : i32, transpose = false, pack_register = false}>
        : (!llvm.ptr<1>, i32, i32, i32, i32, i32) -> vector<8xi16>
    %b = xevm.blockload2d %p, %i, %i, %i, %i, %i <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32,
        tile_height = 16 : i32, v_blocks = 1 : i32, transpose = false, pack_register = true}>
        : (!llvm.ptr<1>, i32, i32, i32, i32, i32) -> vector<8xi32>
    %c = xevm.mma %a, %b {shape = <m = 8, n = 16, k = 16>, types = <d = f32, a = f16, b = f16>}
        : (vector<8xi16>, vector<8xi32>) -> vector<8xf32>
    %d = arith.negf %c : vector<8xf32>
    xevm.blockstore2d %p, %i, %i, %i, %i, %i, %d <{elem_size_in_bits = 32 : i32, tile_width = 16 : i32,
        tile_height = 8 : i32}> : (!llvm.ptr<1>, i32, i32, i32, i32, i32, vector<8xf32>)
    gpu.return
  }

  // Each of 5 workgroups loads 64*64 f16 (8192 bytes), does 2*64*64*64 = 524288
  // tensor flops, and takes 4096 exponentials.
  // CHECK: workgroup_level: exact global_load_bytes=40960 special_ops=20480 tensor_flops=2621440
  gpu.func @workgroup_level(%in: memref<64x64xf16>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 5, 1, 1>} {
    %t = xegpu.create_nd_tdesc %in : memref<64x64xf16> -> !xegpu.tensor_desc<64x64xf16, #wg>
    %a = xegpu.load_nd %t[0, 0] {layout = #wg} : !xegpu.tensor_desc<64x64xf16, #wg> -> vector<64x64xf16>
    %c = xegpu.dpas %a, %a {layout_a = #wg, layout_b = #wg, layout_cd = #wg}
        : vector<64x64xf16>, vector<64x64xf16> -> vector<64x64xf32>
    %d = math.exp %c : vector<64x64xf32>
    gpu.return
  }

  // One subgroup. 10 lanes load a chunk of 4 f32 (160 bytes) and do an atomic;
  // 8*16 f16 go to shared memory.
  // CHECK: scattered: exact atomics=10 global_load_bytes=160 shared_store_bytes=256
  gpu.func @scattered(%in: memref<256xf32>, %at: vector<16xindex>, %v: vector<16xf32>,
                      %slm: memref<2048xi8, 3>, %tile: vector<8x16xf16>) kernel
      attributes {known_block_size = array<i32: 16, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %mask = vector.constant_mask [10] : vector<16xi1>
    %0 = xegpu.load %in[%at], %mask <{chunk_size = 4}> : memref<256xf32>, vector<16xindex>, vector<16xi1> -> vector<16x4xf32>
    %t = xegpu.create_tdesc %in, %at : memref<256xf32>, vector<16xindex> -> !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<>>
    %1 = xegpu.atomic_rmw addf %t, %mask, %v
        : !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<>>, vector<16xi1>, vector<16xf32> -> vector<16xf32>
    %m = xegpu.create_mem_desc %slm : memref<2048xi8, 3> -> !xegpu.mem_desc<32x32xf16>
    xegpu.store_matrix %tile, %m[0, 0] : vector<8x16xf16>, !xegpu.mem_desc<32x32xf16>
    gpu.return
  }
}
