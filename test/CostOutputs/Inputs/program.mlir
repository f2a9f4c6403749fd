// A kernel function with three launches, and a `gpu.launch`.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @power(%a: memref<?xf32>, %n: index) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %t = gpu.thread_id x
      scf.for %i = %c0 to %n step %c1 {
        scf.for %j = %c0 to %c3 step %c1 {
          %v = memref.load %a[%t] : memref<?xf32>
          %w = arith.mulf %v, %v : f32
          memref.store %w, %a[%t] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  func.func @host(%a: memref<?xf32>, %n: index) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c64 = arith.constant 64 : index
    %c2048 = arith.constant 2048 : index
    gpu.launch_func @kernels::@power blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%a : memref<?xf32>, %c8 : index)
    gpu.launch_func @kernels::@power blocks in (%c1, %c1, %c1) threads in (%c2048, %c1, %c1)
        args(%a : memref<?xf32>, %c8 : index)
    gpu.launch_func @kernels::@power blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%a : memref<?xf32>, %n : index)
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
      scf.for %i = %tx to %c2048 step %sx {
        %v = memref.load %a[%i] : memref<?xf32>
        %w = arith.negf %v : f32
        memref.store %w, %a[%i] : memref<?xf32>
      }
      gpu.terminator
    }
    return
  }
}
