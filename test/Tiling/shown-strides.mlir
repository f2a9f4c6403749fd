// RUN: tilecast-opt %s --tilecast-select-tiles --verify-diagnostics | FileCheck %s

// Strides that are `?` in a type, but that a view or a call shows.

!row = memref<8xf32, strided<[?]>>
!any = memref<8x8xf32, strided<[?, ?]>>
!window = memref<8x8xf32, strided<[1, 1]>>

// CHECK-NOT: tilecast.config
func.func private @gets_window(%out: !any, %v: f32) {
  // expected-remark @below {{elements of its output may share an address}}
  linalg.fill ins(%v : f32) outs(%out : !any)
  return
}

func.func private @forwards(%out: !any, %v: f32) {
  %turned = memref.transpose %out (i, j) -> (j, i) : !any to !any
  call @gets_window(%turned, %v) : (!any, f32) -> ()
  call @forwards(%turned, %v) : (!any, f32) -> ()
  return
}

func.func private @gets_step(%x: memref<8xf32>, %step: index, %v: f32) {
  %out = memref.subview %x[0] [8] [%step] : memref<8xf32> to !row
  // expected-remark @below {{elements of its output may share an address}}
  linalg.fill ins(%v : f32) outs(%out : !row)
  // expected-remark @below {{and itself}}
  affine.for %i = 0 to 8 {
    affine.store %v, %out[%i] : !row
  }
  return
}

func.func @views(%x: memref<8xf32>, %other: !row, %flag: i1, %v: f32) {
  %c0 = arith.constant 0 : index
  %stuck = memref.subview %x[0] [8] [%c0] : memref<8xf32> to !row
  // expected-remark @below {{and itself}}
  affine.for %i = 0 to 8 {
    affine.store %v, %stuck[%i] : !row
  }
  %either = arith.select %flag, %other, %stuck : !row
  // expected-remark @below {{elements of its output may share an address}}
  linalg.fill ins(%v : f32) outs(%either : !row)
  %split = memref.expand_shape %stuck [[0, 1]] output_shape [2, 4] : !row into memref<2x4xf32, strided<[?, ?]>>
  %joined = memref.collapse_shape %split [[0, 1]] : memref<2x4xf32, strided<[?, ?]>> into !row
  // expected-remark @below {{elements of its output may share an address}}
  linalg.fill ins(%v : f32) outs(%joined : !row)
  return
}

func.func @backwards(%x: memref<8xf32, strided<[-1], offset: 7>>, %out: memref<8xf32>) {
  %in = memref.cast %x : memref<8xf32, strided<[-1], offset: 7>> to memref<8xf32, strided<[?], offset: ?>>
  // expected-remark @below {{an operand has a negative stride or offset}}
  linalg.copy ins(%in : memref<8xf32, strided<[?], offset: ?>>) outs(%out : memref<8xf32>)
  return
}

// Only the columns of one row are apart.
// CHECK-LABEL: func private @nest_gets_window(
// CHECK: #tilecast.config<version = 1, block = [1, 8]
func.func private @nest_gets_window(%out: !any, %v: f32) {
  affine.for %i = 0 to 8 {
    %row = memref.subview %out[%i, 0] [1, 8] [1, 1] : !any to memref<8xf32, strided<[?], offset: ?>>
    affine.for %j = 0 to 8 {
      affine.store %v, %row[%j] : memref<8xf32, strided<[?], offset: ?>>
    }
  }
  // expected-remark @below {{and itself}}
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %v, %out[%i, %j] : !any
    }
  }
  return
}

// A transposed view has its source's buffer.
// CHECK-LABEL: func private @takes_two(
// CHECK-NOT: tilecast.config
func.func private @takes_two(%in: memref<8x8xf32, strided<[1, 8]>>, %out: memref<8x8xf32>) {
  // expected-remark @below {{its output may overlap an input}}
  linalg.copy ins(%in : memref<8x8xf32, strided<[1, 8]>>) outs(%out : memref<8x8xf32>)
  return
}

func.func @transposed(%m: memref<8x8xf32>) {
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<8x8xf32> to memref<8x8xf32, strided<[1, 8]>>
  call @takes_two(%turned, %m) : (memref<8x8xf32, strided<[1, 8]>>, memref<8x8xf32>) -> ()
  return
}

// CHECK-LABEL: func private @gets_dense(
// CHECK: linalg.fill {tilecast.config
func.func private @gets_dense(%out: !any, %v: f32) {
  linalg.fill ins(%v : f32) outs(%out : !any)
  return
}

func.func @caller(%window: !window, %dense: memref<8x8xf32>, %x: memref<8xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %bad = memref.cast %window : !window to !any
  %good = memref.cast %dense : memref<8x8xf32> to !any
  call @forwards(%good, %v) : (!any, f32) -> ()
  call @forwards(%bad, %v) : (!any, f32) -> ()
  call @gets_step(%x, %c0, %v) : (memref<8xf32>, index, f32) -> ()
  call @nest_gets_window(%bad, %v) : (!any, f32) -> ()
  call @gets_dense(%good, %v) : (!any, f32) -> ()
  return
}
