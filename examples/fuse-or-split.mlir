// Host code that chooses between a fused and a split kernel from run-time sizes.
//
// out[i, j] = (the sum of row i of a) * w[j]. The fused kernel sums the row again
// for each j; the split pair sums it once, but pays for a second launch and for
// the sums' trip through memory. Which is cheaper depends on the sizes.
//
// The host declares the kernels' cost functions, and the first pass gives them
// their bodies. This prints the choices and launches nothing, so it needs no GPU:
//
//   tilecast-opt examples/fuse-or-split.mlir \
//       --tilecast-emit-cost-functions=metrics=global_load_bytes,global_store_bytes \
//       --tilecast-strip --symbol-dce --convert-scf-to-cf --convert-to-llvm \
//       --reconcile-unrealized-casts |
//     mlir-runner --entry-point-result=void \
//       --shared-libs=$(llvm-config-22 --libdir)/libmlir_c_runner_utils.so

// Each kernel has a block for each row, and `threads` threads that share its
// columns.
gpu.module @kernels attributes {sym_visibility = "private"} {
  func.func private @sum_row(%a: memref<?x?xf32>, %i: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %depth = memref.dim %a, %c1 : memref<?x?xf32>
    %sum = scf.for %k = %c0 to %depth step %c1 iter_args(%partial = %zero) -> f32 {
      %value = memref.load %a[%i, %k] : memref<?x?xf32>
      %next = arith.addf %partial, %value : f32
      scf.yield %next : f32
    }
    return %sum : f32
  }

  gpu.func @fused(%a: memref<?x?xf32>, %w: memref<?xf32>, %out: memref<?x?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.block_id x
    %first = gpu.thread_id x
    %threads = gpu.block_dim x
    %columns = memref.dim %w, %c0 : memref<?xf32>
    scf.for %j = %first to %columns step %threads {
      %sum = func.call @sum_row(%a, %i) : (memref<?x?xf32>, index) -> f32
      %weight = memref.load %w[%j] : memref<?xf32>
      %value = arith.mulf %sum, %weight : f32
      memref.store %value, %out[%i, %j] : memref<?x?xf32>
    }
    gpu.return
  }

  gpu.func @reduce(%a: memref<?x?xf32>, %sums: memref<?xf32>) kernel {
    %i = gpu.block_id x
    %sum = func.call @sum_row(%a, %i) : (memref<?x?xf32>, index) -> f32
    memref.store %sum, %sums[%i] : memref<?xf32>
    gpu.return
  }

  gpu.func @scale(%sums: memref<?xf32>, %w: memref<?xf32>, %out: memref<?x?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.block_id x
    %first = gpu.thread_id x
    %threads = gpu.block_dim x
    %columns = memref.dim %w, %c0 : memref<?xf32>
    scf.for %j = %first to %columns step %threads {
      %sum = memref.load %sums[%i] : memref<?xf32>
      %weight = memref.load %w[%j] : memref<?xf32>
      %value = arith.mulf %sum, %weight : f32
      memref.store %value, %out[%i, %j] : memref<?x?xf32>
    }
    gpu.return
  }
}

// The grid, the block and the kernel's arguments give bytes loaded and stored.
func.func private @fused_cost(index, index, index, index, index, index,
    memref<?x?xf32>, memref<?xf32>, memref<?x?xf32>) -> (i64, i64)
func.func private @reduce_cost(index, index, index, index, index, index,
    memref<?x?xf32>, memref<?xf32>) -> (i64, i64)
func.func private @scale_cost(index, index, index, index, index, index,
    memref<?xf32>, memref<?xf32>, memref<?x?xf32>) -> (i64, i64)

func.func @choose(%rows: index, %depth: index, %columns: index) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 128 : index
  %a = memref.alloc(%rows, %depth) : memref<?x?xf32>
  %w = memref.alloc(%columns) : memref<?xf32>
  %sums = memref.alloc(%rows) : memref<?xf32>
  %out = memref.alloc(%rows, %columns) : memref<?x?xf32>

  %fused:2 = call @fused_cost(%rows, %c1, %c1, %threads, %c1, %c1, %a, %w, %out)
      : (index, index, index, index, index, index,
         memref<?x?xf32>, memref<?xf32>, memref<?x?xf32>) -> (i64, i64)
  %reduce:2 = call @reduce_cost(%rows, %c1, %c1, %c1, %c1, %c1, %a, %sums)
      : (index, index, index, index, index, index,
         memref<?x?xf32>, memref<?xf32>) -> (i64, i64)
  %scale:2 = call @scale_cost(%rows, %c1, %c1, %threads, %c1, %c1, %sums, %w, %out)
      : (index, index, index, index, index, index,
         memref<?xf32>, memref<?xf32>, memref<?x?xf32>) -> (i64, i64)

  %fused_bytes = arith.addi %fused#0, %fused#1 : i64
  %reduce_bytes = arith.addi %reduce#0, %reduce#1 : i64
  %scale_bytes = arith.addi %scale#0, %scale#1 : i64
  %split_bytes = arith.addi %reduce_bytes, %scale_bytes : i64
  vector.print %fused_bytes : i64
  vector.print %split_bytes : i64

  // This host reckons that a launch takes as long as moving 4 MB.
  %launch = arith.constant 4000000 : i64
  %split_price = arith.addi %split_bytes, %launch : i64
  %fuse = arith.cmpi sle, %fused_bytes, %split_price : i64
  scf.if %fuse {
    vector.print str "fused\n"
  } else {
    vector.print str "split\n"
  }

  memref.dealloc %a : memref<?x?xf32>
  memref.dealloc %w : memref<?xf32>
  memref.dealloc %sums : memref<?xf32>
  memref.dealloc %out : memref<?x?xf32>
  return
}

func.func @main() {
  %c4 = arith.constant 4 : index
  %c256 = arith.constant 256 : index
  %c300 = arith.constant 300 : index
  %c1000 = arith.constant 1000 : index
  call @choose(%c1000, %c4, %c300) : (index, index, index) -> ()
  call @choose(%c1000, %c256, %c300) : (index, index, index) -> ()
  return
}
