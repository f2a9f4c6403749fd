gpu.module @kernels {
  gpu.func @scale(%n: index, %pitch: index, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
    %i = gpu.global_id x
    %inside = arith.cmpi slt, %i, %n : index
    scf.if %inside {
      %j = arith.muli %i, %pitch : index
      %value = memref.load %x[%j] : memref<?xf32>
      %twice = arith.addf %value, %value : f32
      memref.store %twice, %y[%i] : memref<?xf32>
    }
    gpu.return
  }

  gpu.func @positive(%x: memref<?xf32>, %y: memref<?xf32>) kernel {
    %zero = arith.constant 0.0 : f32
    %i = gpu.global_id x
    %value = memref.load %x[%i] : memref<?xf32>
    %keep = arith.cmpf ogt, %value, %zero : f32
    scf.if %keep {
      memref.store %value, %y[%i] : memref<?xf32>
    }
    gpu.return
  }

  gpu.func @repeat(%n: index, %y: memref<f32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant 1.0 : f32
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %one) -> f32 {
      %next = arith.addf %partial, %one : f32
      scf.yield %next : f32
    }
    memref.store %sum, %y[] : memref<f32>
    gpu.return
  }

  // Lanes read whole rows of a table, at places that come from memory.
  gpu.func @lookup(%width: index, %rows: memref<?xi32>, %table: memref<?xf32>, %y: memref<?xf32>) kernel {
    %block = gpu.block_id x
    %lane = gpu.thread_id x
    %i = gpu.global_id x
    %loaded = memref.load %rows[%block] : memref<?xi32>
    %row = arith.index_cast %loaded : i32 to index
    %start = arith.muli %row, %width : index
    %j = arith.addi %start, %lane : index
    %value = memref.load %table[%j] : memref<?xf32>
    memref.store %value, %y[%i] : memref<?xf32>
    gpu.return
  }
}
