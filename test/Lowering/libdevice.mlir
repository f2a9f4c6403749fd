// REQUIRES: ptxas
// RUN: env -u CUDA_HOME -u CUDA_ROOT tilecast compile %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=.extern < %t.ptx
// RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin

// CHECK: ex2.approx
gpu.module @kernels {
  gpu.func @exp(%x: f32, %y: memref<f32>) kernel {
    %e = math.exp %x : f32
    memref.store %e, %y[] : memref<f32>
    gpu.return
  }
}
