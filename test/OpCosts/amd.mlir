// RUN: %totals | FileCheck %s --match-full-lines

!lds = memref<256xf32, #gpu.address_space<workgroup>>

gpu.module @m [#rocdl.target<chip = "gfx942">] {
  // Each of 2 wavefronts: 2*32*32*8 = 16384, and 4 blocks of 2*16*16*1 = 2048.
  // CHECK: mfma: exact tensor_flops=36864
  gpu.func @mfma(%h: vector<4xf16>, %f: f32, %c: vector<16xf32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = amdgpu.mfma 32x32x8 %h * %h + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<16xf32>
    %1 = amdgpu.mfma 16x16x1 %f * %f + %c {blocks = 4 : i32} blgp = none : f32, f32, vector<16xf32>
    gpu.return
  }

  // The same two products.
  // CHECK: rocdl_mfma: exact tensor_flops=36864
  gpu.func @rocdl_mfma(%h: vector<4xf16>, %f: f32, %c: vector<16xf32>, %i: i32) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = rocdl.mfma.f32.32x32x8f16 %h, %h, %c, %i, %i, %i
        : (vector<4xf16>, vector<4xf16>, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
    %1 = rocdl.mfma.f32.16x16x1f32 %f, %f, %c, %i, %i, %i
        : (f32, f32, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
    gpu.return
  }

  // 8 results a lane mean waves of 32. Each of 2 does 2*16*16*16 = 8192, twice.
  // CHECK: wmma: exact tensor_flops=32768
  gpu.func @wmma(%h: vector<16xf16>, %c: vector<8xf32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = amdgpu.wmma 16x16x16 %h * %h + %c : vector<16xf16>, vector<16xf16>, vector<8xf32>
    %1 = rocdl.wmma.f32.16x16x16.f16 %h, %h, %c : (vector<16xf16>, vector<16xf16>, vector<8xf32>) -> vector<8xf32>
    gpu.return
  }

  // Each of 64 threads loads 16 bytes and copies 4 to LDS, stores 16, and does
  // an atomic, a barrier, a swizzle and a butterfly of 6 steps.
  // CHECK: buffers: exact atomics=64 barriers=64 flops=384 global_load_bytes=1280 global_store_bytes=1024 shared_store_bytes=256 shuffles=448
  gpu.func @buffers(%a: memref<256xf32>, %s: !lds, %i: i32, %f: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %t = gpu.thread_id x
    %0 = amdgpu.raw_buffer_load %a[%i] : memref<256xf32>, i32 -> vector<4xf32>
    amdgpu.raw_buffer_store %0 -> %a[%i] : vector<4xf32> -> memref<256xf32>, i32
    amdgpu.raw_buffer_atomic_fadd %f -> %a[%i] : f32 -> memref<256xf32>, i32
    amdgpu.gather_to_lds %a[%t], %s[%t] : f32, memref<256xf32>, !lds
    amdgpu.lds_barrier
    %1 = amdgpu.swizzle_bitmode %f 1 2 4 : f32
    %2 = gpu.subgroup_reduce add %f : (f32) -> f32
    gpu.return
  }

  // Each of 64 threads loads 8 bytes and copies 4 to LDS, stores 8, and reads 8
  // from LDS.
  // CHECK: rocdl_accesses: exact barriers=64 global_load_bytes=768 global_store_bytes=512 shared_load_bytes=512 shared_store_bytes=256 special_ops=64
  gpu.func @rocdl_accesses(%r: !llvm.ptr<8>, %g: !llvm.ptr<1>, %s: !llvm.ptr<3>, %f: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %i = rocdl.workitem.id.x : i32
    %0 = rocdl.raw.ptr.buffer.load %r, %i, %i, %i : vector<2xf32>
    rocdl.raw.ptr.buffer.store %0, %r, %i, %i, %i : vector<2xf32>
    rocdl.global.load.lds %g, %s, 4, 0, 0
    rocdl.barrier
    %1 = rocdl.ds.read.tr16.b64 %s : !llvm.ptr<3> -> vector<4xf16>
    %2 = rocdl.exp2 %f f32 -> f32
    gpu.return
  }
}
