// y = A x, with one thread for each row. Its cost, in terms of the sizes:
//
//   tilecast analyze examples/gemv.mlir

gpu.module @kernels {
  gpu.func @gemv(%a: memref<?x?xf32>, %x: memref<?xf32>, %y: memref<?xf32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %rows = memref.dim %a, %c0 : memref<?x?xf32>
    %columns = memref.dim %a, %c1 : memref<?x?xf32>
    %row = gpu.global_id x
    %inside = arith.cmpi slt, %row, %rows : index
    scf.if %inside {
      %sum = scf.for %k = %c0 to %columns step %c1 iter_args(%partial = %zero) -> f32 {
        %left = memref.load %a[%row, %k] : memref<?x?xf32>
        %right = memref.load %x[%k] : memref<?xf32>
        %next = math.fma %left, %right, %partial : f32
        scf.yield %next : f32
      }
      memref.store %sum, %y[%row] : memref<?xf32>
    }
    gpu.return
  }
}
