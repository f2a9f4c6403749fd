// RUN: tilecast-opt %s --split-input-file --tilecast-lower-to-nvvm --allow-unregistered-dialect --verify-diagnostics

func.func @stack_buffer(%x: i32) {
  // expected-error @below {{a kernel uses this buffer, which only the host can reach; use 'memref.alloc'}}
  %y = memref.alloca() : memref<8xi32>
  linalg.fill ins(%x : i32) outs(%y : memref<8xi32>)
  return
}

// -----

func.func @unknown_op(%x: memref<8xi32>) {
  // expected-error @below {{cannot lower 'other.op' in host code}}
  "other.op"(%x) : (memref<8xi32>) -> ()
  return
}

// -----

gpu.module @too_old [#nvvm.target<chip = "sm_80">] {
  gpu.func @k() kernel {
    // expected-error @below {{is not supported on sm_80}}
    nvvm.wgmma.fence.aligned
    gpu.return
  }
}
