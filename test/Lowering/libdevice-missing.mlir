// RUN: env -u CUDA_HOME -u CUDA_ROOT PATH=%tilecast_libs/../bin tilecast-opt %s --tilecast-lower-to-nvvm --verify-diagnostics

gpu.module @kernels {
  gpu.func @exp(%x: f32, %y: memref<f32>) kernel {
    // expected-error @below {{this needs '__nv_expf' from CUDA's libdevice, which was not found; set CUDA_HOME}}
    %e = math.exp %x : f32
    memref.store %e, %y[] : memref<f32>
    gpu.return
  }
}
