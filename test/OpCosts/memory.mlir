// RUN: %totals | FileCheck %s --match-full-lines

gpu.module @m {
  // 64 threads load an f64 (512 bytes) and put it in shared and private memory.
  // CHECK: spaces: exact global_load_bytes=512 private_store_bytes=512 shared_store_bytes=512
  gpu.func @spaces(%a: memref<64xf64>)
      workgroup(%s: memref<64xf64, #gpu.address_space<workgroup>>)
      private(%p: memref<f64, #gpu.address_space<private>>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %t = gpu.thread_id x
    %v = memref.load %a[%t] : memref<64xf64>
    memref.store %v, %s[%t] : memref<64xf64, #gpu.address_space<workgroup>>
    memref.store %v, %p[] : memref<f64, #gpu.address_space<private>>
    gpu.return
  }

  // 64 threads: half a byte each is 32 bytes; a boolean takes a whole one.
  // CHECK: narrow: exact global_load_bytes=32 global_store_bytes=64
  gpu.func @narrow(%a: memref<64xi4>, %b: memref<64xi1>, %flag: i1) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %t = gpu.thread_id x
    %v = memref.load %a[%t] : memref<64xi4>
    memref.store %flag, %b[%t] : memref<64xi1>
    gpu.return
  }

  // 2 atomics for each of 32 threads, and neither flops nor bytes.
  // CHECK: atomics: exact atomics=64
  gpu.func @atomics(%a: memref<f32>, %v: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = memref.atomic_rmw addf %v, %a[] : (f32, memref<f32>) -> f32
    %1 = memref.generic_atomic_rmw %a[] : memref<f32> {
    ^bb0(%old: f32):
      %new = arith.mulf %old, %v : f32
      memref.atomic_yield %new : f32
    }
    gpu.return
  }

  // Rows of 8 f16 are 16 bytes.
  // CHECK: copy: exact global_load_bytes=16*arg0.dim0 shared_store_bytes=16*arg0.dim0
  gpu.func @copy(%a: memref<?x8xf16>, %b: memref<?x8xf16, 3>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    memref.copy %a, %b : memref<?x8xf16> to memref<?x8xf16, 3>
    gpu.return
  }

  // 100 f32.
  // CHECK: dma: exact global_load_bytes=400 shared_store_bytes=400
  gpu.func @dma(%a: memref<128xf32>, %b: memref<128xf32, 3>, %tag: memref<1xi32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %n = arith.constant 100 : index
    memref.dma_start %a[%c0], %b[%c0], %n, %tag[%c0] : memref<128xf32>, memref<128xf32, 3>, memref<1xi32>
    memref.dma_wait %tag[%c0], %n : memref<1xi32>
    gpu.return
  }

  // Loads of 4 and 16 bytes, and a store of 16. The apply has 2 operators, the
  // min 1 and a comparison, and linearizing 3 indices takes 2 steps of 2 ops.
  // CHECK: affine: exact global_load_bytes=20 global_store_bytes=16 integer_ops=8
  gpu.func @affine(%a: memref<1024xf32>, %i: index) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = affine.apply affine_map<()[s] -> (s * 4 + 1)>()[%i]
    %1 = affine.min affine_map<()[s] -> (s + 3, 7)>()[%i]
    %2 = affine.linearize_index [%i, %0, %1] by (2, 4, 8) : index
    %3 = affine.load %a[1] : memref<1024xf32>
    %4 = affine.vector_load %a[4] : memref<1024xf32>, vector<4xf32>
    affine.vector_store %4, %a[8] : memref<1024xf32>, vector<4xf32>
    affine.prefetch %a[64], read, locality<3>, data : memref<1024xf32>
    gpu.return
  }

  // CHECK: memref_of_memrefs: estimate
  gpu.func @memref_of_memrefs(%a: memref<memref<4xf32>>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = memref.load %a[] : memref<memref<4xf32>>
    gpu.return
  }
}
