// RUN: tilecast-opt %s --tilecast-select-tiles=only=vector=4 --verify-diagnostics | FileCheck %s

!h = memref<4xi32>

// CHECK-NOT: tilecast.config
func.func @mixed_atomics(%h: !h, %x: memref<64xi32>, %k: i32, %at: index) {
  // expected-remark @below {{does not commute with the 'memref.atomic_rmw'}}
  scf.forall (%i) in (64) {
    %0 = memref.atomic_rmw xori %k, %h[%at] : (i32, !h) -> i32
    %1 = memref.atomic_rmw addi %k, %h[%at] : (i32, !h) -> i32
  }
  %view = memref.cast %h : !h to memref<?xi32>
  // expected-remark @below {{does not commute with the 'memref.atomic_rmw'}}
  scf.forall (%i) in (64) {
    %0 = memref.atomic_rmw maxs %k, %h[%at] : (i32, !h) -> i32
    %1 = memref.atomic_rmw maxu %k, %view[%at] : (i32, memref<?xi32>) -> i32
  }
  // expected-remark @below {{does not commute with the 'memref.load'}}
  scf.forall (%i) in (64) {
    %0 = memref.atomic_rmw addi %k, %h[%at] : (i32, !h) -> i32
    %1 = memref.load %h[%at] : !h
    memref.store %1, %x[%i] : memref<64xi32>
  }
  return
}

func.func @assign(%m: memref<8x8xf32>, %x: memref<8xf32>) {
  // expected-remark @below {{has a reduction that no 'arith' op computes}}
  affine.for %i = 0 to 8 {
    %last = affine.parallel (%j) = (0) to (8) reduce ("assign") -> f32 {
      %v = affine.load %m[%i, %j] : memref<8x8xf32>
      affine.yield %v : f32
    }
    affine.store %last, %x[%i] : memref<8xf32>
  }
  return
}

func.func @signed(%m: memref<8x8xsi32>, %x: memref<8xsi32>) {
  // expected-remark @below {{has a reduction that no 'arith' op computes}}
  affine.for %i = 0 to 8 {
    %most = affine.parallel (%j) = (0) to (8) reduce ("maxs") -> si32 {
      %v = affine.load %m[%i, %j] : memref<8x8xsi32>
      affine.yield %v : si32
    }
    affine.store %most, %x[%i] : memref<8xsi32>
  }
  return
}

// CHECK-LABEL: func @one_kind_for_each_buffer(
// CHECK: #tilecast.config<version = 1, block = [{{[0-9]+}}], thread = [1]>
func.func @one_kind_for_each_buffer(%sums: !h, %peaks: !h, %k: i32, %at: index) {
  scf.forall (%i) in (64) {
    %0 = memref.atomic_rmw addi %k, %sums[%at] : (i32, !h) -> i32
    %1 = memref.atomic_rmw maxs %k, %peaks[%at] : (i32, !h) -> i32
    %2 = memref.atomic_rmw addi %k, %sums[%at] : (i32, !h) -> i32
  }
  return
}
