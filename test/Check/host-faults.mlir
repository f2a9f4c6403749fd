// RUN: not tilecast check %s --reference=nothing --max-steps=100000 2>&1 >/dev/null | FileCheck %s

func.func @nothing() {
  return
}

func.func @division_by_zero() {
  %c0 = arith.constant 0 : i32
  // CHECK: :[[@LINE+1]]:8: error: division by zero
  %0 = arith.divui %c0, %c0 : i32
  return
}

func.func @division_overflows() {
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  // CHECK: :[[@LINE+1]]:8: error: signed division overflows
  %0 = arith.divsi %least, %minus : i8
  return
}

func.func @affine_divisor() {
  %c0 = arith.constant 0 : index
  // CHECK: error: an affine divisor is not positive
  %0 = affine.apply affine_map<()[s] -> (8 mod s)>()[%c0]
  return
}

func.func @step() {
  %c0 = arith.constant 0 : index
  %step = arith.addi %c0, %c0 : index
  // CHECK: error: the loop's step is not positive
  scf.for %i = %c0 to %c0 step %step {
  }
  return
}

func.func @endless() {
  %true = arith.constant true
  // CHECK: error: execution takes more than 100000 steps
  // CHECK: note: check a smaller problem with the same tiles, or raise --max-steps
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    scf.yield
  }
  return
}

// Refused before the first iteration, which would fault.
func.func @too_long() {
  %false = arith.constant false
  // CHECK: :[[@LINE+1]]:3: error: execution takes more than 100000 steps
  affine.for %i = 0 to 1000 {
    affine.for %j = 0 to 1000 {
      cf.assert %false, "not reached"
    }
  }
  return
}

func.func @assertion() {
  %false = arith.constant false
  // CHECK: error: assertion failed: as expected
  cf.assert %false, "as expected"
  return
}

func.func @size_overflows() {
  %size = arith.constant 4294967296 : index
  // CHECK: error: buffers take more than 2147483648 bytes
  %0 = memref.alloc(%size, %size) : memref<?x?xf32>
  return
}

func.func @negative_size() {
  %size = arith.constant -1 : index
  // CHECK: error: a buffer's size is negative
  %0 = memref.alloc(%size) : memref<?xf32>
  return
}

func.func @use_after_free() {
  %0 = gpu.alloc() : memref<f32>
  gpu.dealloc %0 : memref<f32>
  // CHECK: error: read of [] is to a buffer that was freed
  %1 = memref.load %0[] : memref<f32>
  return
}

func.func @double_free() {
  %0 = memref.alloc() : memref<f32>
  memref.dealloc %0 : memref<f32>
  // CHECK: error: a buffer is freed twice
  memref.dealloc %0 : memref<f32>
  return
}

memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]>

func.func @write_to_constant() {
  %0 = memref.get_global @table : memref<2xf32>
  %1 = affine.load %0[1] : memref<2xf32>
  // CHECK: error: write of [0] is to a constant
  affine.store %1, %0[0] : memref<2xf32>
  return
}

// The bytes are inside the buffer, but not inside the row.
func.func @vector_over_row() {
  %0 = memref.alloc() : memref<2x6xf32>
  // CHECK: error: read of [0, 4..7] is out of the bounds 2x6
  %1 = affine.vector_load %0[0, 4] : memref<2x6xf32>, vector<4xf32>
  return
}

func.func @vector_over_gaps() {
  %0 = memref.alloc() : memref<4xf32, strided<[2]>>
  // CHECK: error: a vector access is to elements that are not consecutive
  %1 = affine.vector_load %0[0] : memref<4xf32, strided<[2]>>, vector<4xf32>
  return
}

func.func @view_beyond_buffer() {
  %c8 = arith.constant 8 : index
  %0 = memref.alloc() : memref<16xi8>
  %1 = memref.view %0[%c8][] : memref<16xi8> to memref<4xf32>
  // CHECK: error: read of [2] at byte 16 is outside its buffer of 16 bytes
  %2 = affine.load %1[2] : memref<4xf32>
  return
}

func.func @subview() {
  %c3 = arith.constant 3 : index
  %0 = memref.alloc() : memref<4x4xf32>
  // CHECK: error: the subview is out of the bounds of dimension 1
  %1 = memref.subview %0[0, %c3] [1, 2] [1, 1] : memref<4x4xf32> to memref<2xf32, strided<[1], offset: ?>>
  return
}

func.func @misaligned() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : memref<2x6xf32>
  // CHECK: error: read of [1, 0..3] needs an alignment of 16, but is at byte 24
  %1 = vector.load %0[%c1, %c0] {alignment = 16} : memref<2x6xf32>, vector<4xf32>
  return
}

func.func @false_assumption() {
  %0 = memref.alloc() : memref<8xf32>
  %1 = memref.subview %0[1] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 1>>
  // CHECK: error: the memref is not aligned to 16
  %2 = memref.assume_alignment %1, 16 : memref<4xf32, strided<[1], offset: 1>>
  return
}

func.func @false_cast() {
  %c3 = arith.constant 3 : index
  %0 = memref.alloc(%c3) : memref<?xf32>
  // CHECK: error: the memref does not have the type that it is cast to
  %1 = memref.cast %0 : memref<?xf32> to memref<4xf32>
  return
}

func.func @dimension() {
  %c3 = arith.constant 3 : index
  %0 = memref.alloc(%c3) : memref<?xf32>
  // CHECK: error: the memref has no such dimension
  %1 = memref.dim %0, %c3 : memref<?xf32>
  return
}

func.func @copy() {
  %c3 = arith.constant 3 : index
  %0 = memref.alloc(%c3) : memref<?xf32>
  %1 = memref.alloc() : memref<4xf32>
  // CHECK: error: a copy is between buffers of different shapes
  memref.copy %0, %1 : memref<?xf32> to memref<4xf32>
  return
}

func.func @linalg_sizes() {
  %c3 = arith.constant 3 : index
  %0 = memref.alloc(%c3) : memref<?xf32>
  %1 = memref.alloc() : memref<4xf32>
  // CHECK: error: the operands disagree on the size of loop 0
  linalg.copy ins(%0 : memref<?xf32>) outs(%1 : memref<4xf32>)
  return
}
