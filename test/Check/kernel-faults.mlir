// RUN: not tilecast check %s --reference=nothing 2>&1 >/dev/null | FileCheck %s

!shared = memref<64xf32, #gpu.address_space<workgroup>>
!bytes = memref<?xi8, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {

func.func @nothing() {
  return
}

gpu.module @kernels {
  gpu.func @divergent_barrier() kernel {
    %t = gpu.thread_id x
    %c5 = arith.constant 5 : index
    %few = arith.cmpi ult, %t, %c5 : index
    scf.if %few {
      // CHECK: :[[@LINE+1]]:7: error: only 5 of the 40 threads of block (0, 0, 0) reach this barrier
      gpu.barrier
    } else {
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @early_exit() kernel {
    %t = gpu.thread_id x
    affine.for %i = 0 to %t {
      // CHECK: error: only 39 of the 40 threads of block (0, 0, 0) reach this barrier
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @divergent_shuffle() kernel {
    %t = gpu.thread_id x
    %width = arith.constant 32 : i32
    affine.if affine_set<(t) : (2 - t >= 0)>(%t) {
      // CHECK: error: lane 3 does not reach an op that needs it, in thread (0, 0, 0) of block (0, 0, 0)
      %0:2 = gpu.shuffle xor %width, %width, %width : i32
    }
    gpu.return
  }

  gpu.func @partial_warp() kernel {
    %offset = arith.constant 16 : i32
    %width = arith.constant 32 : i32
    // CHECK: error: lane 0 reads lane 16, which is not active
    %0:2 = gpu.shuffle xor %width, %offset, %width : i32
    gpu.return
  }

  // A shuffle is no barrier. The writer read the element too, before the others.
  gpu.func @write_after_shuffle() workgroup(%tile: !shared) kernel {
    %t = gpu.thread_id x
    %x = arith.constant 1.0 : f32
    %one = arith.constant 1 : i32
    affine.store %x, %tile[%t] : !shared
    gpu.barrier
    %0 = affine.load %tile[0] : !shared
    %1:2 = gpu.shuffle idx %0, %one, %one : f32
    // CHECK: error: write of [0] in shared memory races with the read by another thread, in thread (0, 0, 0)
    affine.store %x, %tile[%t] : !shared
    gpu.return
  }

  gpu.func @atomic_and_plain() workgroup(%tile: !shared) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %x = arith.constant 1.0 : f32
    memref.store %x, %tile[%t] : !shared
    // CHECK: error: atomic update of [0] in shared memory races with the write by thread (0, 0, 0), in thread (1, 0, 0)
    %0 = memref.atomic_rmw addf %x, %tile[%c0] : (f32, !shared) -> f32
    gpu.return
  }

  // Thread 0 writes bytes 0 to 3 and 6; thread 1 then writes bytes 4 to 7.
  gpu.func @views_overlap() kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %x = arith.constant 1.0 : f32
    %byte = arith.constant 1 : i8
    %bytes = gpu.dynamic_shared_memory : !bytes
    %tile = memref.view %bytes[%c0][] : !bytes to !shared
    // CHECK: error: write of [1] in shared memory races with the write by thread (0, 0, 0), in thread (1, 0, 0)
    memref.store %x, %tile[%t] : !shared
    memref.store %byte, %bytes[%c6] : !bytes
    gpu.return
  }

  // Only the first block writes; what it leaves is of no use to the second.
  memref.global "private" @staging : !shared
  gpu.func @stale_shared() kernel {
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %x = arith.constant 1.0 : f32
    %tile = memref.get_global @staging : !shared
    affine.if affine_set<(b) : (b == 0)>(%b) {
      memref.store %x, %tile[%t] : !shared
    }
    // CHECK: error: read of [0] finds shared memory uninitialised {{.*}} of block (1, 0, 0)
    %0 = memref.load %tile[%t] : !shared
    gpu.return
  }

  gpu.func @unaligned_attribution() workgroup(%tile: !shared) kernel {
    %c0 = arith.constant 0 : index
    // CHECK: error: read of [0..3] needs an alignment of 16, but its buffer has only 4
    %0 = vector.load %tile[%c0] {alignment = 16} : !shared, vector<4xf32>
    gpu.return
  }

  gpu.func @fixed_size() kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    gpu.return
  }
}

func.func @divergent_barrier() {
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  gpu.launch_func @kernels::@divergent_barrier blocks in (%c1, %c1, %c1) threads in (%c40, %c1, %c1)
  return
}

func.func @early_exit() {
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  gpu.launch_func @kernels::@early_exit blocks in (%c1, %c1, %c1) threads in (%c40, %c1, %c1)
  return
}

func.func @divergent_shuffle() {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch_func @kernels::@divergent_shuffle blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
  return
}

func.func @partial_warp() {
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  gpu.launch_func @kernels::@partial_warp blocks in (%c1, %c1, %c1) threads in (%c40, %c1, %c1)
  return
}

func.func @write_after_shuffle() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch_func @kernels::@write_after_shuffle blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
  return
}

func.func @atomic_and_plain() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch_func @kernels::@atomic_and_plain blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
  return
}

func.func @views_overlap() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %bytes = arith.constant 256 : i32
  gpu.launch_func @kernels::@views_overlap blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    dynamic_shared_memory_size %bytes
  return
}

func.func @stale_shared() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch_func @kernels::@stale_shared blocks in (%c2, %c1, %c1) threads in (%c2, %c1, %c1)
  return
}

func.func @unaligned_attribution() {
  %c1 = arith.constant 1 : index
  gpu.launch_func @kernels::@unaligned_attribution blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}

func.func @contradicts_kernel() {
  %c1 = arith.constant 1 : index
  // CHECK: error: the launch contradicts the kernel's known_block_size
  gpu.launch_func @kernels::@fixed_size blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}

func.func @empty_grid() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: error: no GPU can launch a grid of (0, 1, 1) blocks of (1, 1, 1) threads
  gpu.launch_func @kernels::@early_exit blocks in (%c0, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}

func.func @huge_block() {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // CHECK: error: no GPU can launch a grid of (1, 1, 1) blocks of (64, 64, 1) threads
  gpu.launch_func @kernels::@early_exit blocks in (%c1, %c1, %c1) threads in (%c64, %c64, %c1)
  return
}

}
