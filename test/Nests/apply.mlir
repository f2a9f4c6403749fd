// RUN: tilecast-opt %s --tilecast-apply-tiles --cse | FileCheck %s

// The sum stays in a register, and the two iterations share the load of %x.
// CHECK-LABEL: func @accumulate(
// CHECK-SAME: %[[A:[^:]*]]: memref<8x64xf32>, %[[X:[^:]*]]: memref<8xf32>, %[[Y:[^:]*]]: memref<64xf32>
// CHECK: gpu.launch
// CHECK-NOT: scf.if
// CHECK-COUNT-2: memref.load %[[Y]]
// CHECK: scf.for {{.*}} -> (f32, f32)
// CHECK-COUNT-2: memref.load %[[A]]
// CHECK-NEXT: memref.load %[[X]]
// CHECK-NOT: memref.
// CHECK: scf.yield
// CHECK-COUNT-2: memref.store {{.*}}, %[[Y]]
func.func @accumulate(%a: memref<8x64xf32>, %x: memref<8xf32>, %y: memref<64xf32>) {
  affine.for %j = 0 to 64 {
    affine.for %k = 0 to 8 {
      %u = affine.load %a[%k, %j] : memref<8x64xf32>
      %v = affine.load %x[%k] : memref<8xf32>
      %w = affine.load %y[%j] : memref<64xf32>
      %s = math.fma %u, %v, %w : f32
      affine.store %s, %y[%j] : memref<64xf32>
    }
  } {tilecast.config = #tilecast.config<block = [64, 1], thread = [2, 1]>}
  return
}

// The loop may read the sum under another name, so it stays in memory.
// CHECK-LABEL: func @read_back(
// CHECK: scf.for
// CHECK-NOT: iter_args
// CHECK: memref.store
func.func @read_back(%m: memref<64x8xf32>) {
  affine.for %i = 0 to 64 {
    affine.for %k = 0 to 8 {
      %u = affine.load %m[%i, %k] : memref<64x8xf32>
      %w = affine.load %m[%i, 3] : memref<64x8xf32>
      %s = arith.addf %u, %w : f32
      affine.store %s, %m[%i, 3] : memref<64x8xf32>
    }
  } {tilecast.config = #tilecast.config<block = [64, 1]>}
  return
}

// Neighbouring threads lie along the outer loop, which is the contiguous one.
// CHECK-LABEL: func @column_major(
// CHECK: threads(%[[T:[^,]*]],
// CHECK-DAG: %[[FAST:.*]] = arith.remui %[[T]], %c32
// CHECK-DAG: %[[SLOW:.*]] = arith.divui %[[T]], %c32
// CHECK: memref.store %{{.*}}[%[[SLOW]], %[[FAST]]]
func.func @column_major(%m: memref<4x32xf32>, %v: f32) {
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 4 {
      affine.store %v, %m[%j, %i] : memref<4x32xf32>
    }
  } {tilecast.config = #tilecast.config<block = [32, 4]>}
  return
}

// The time loop stays on the host, and %i is split between two launches.
// CHECK-LABEL: func @two_launches(
// CHECK: affine.for
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c32,
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c128,
// CHECK-NOT: tilecast.config
// CHECK: return
func.func @two_launches(%m: memref<64x64xf32>, %d: memref<64xf32>) {
  affine.for %t = 0 to 4 {
    affine.for %i = 0 to 64 {
      %first = affine.load %m[%i, 0] : memref<64x64xf32>
      affine.store %first, %d[%i] : memref<64xf32>
      affine.for %j = 0 to 64 {
        %u = affine.load %m[%i, %j] : memref<64x64xf32>
        %v = affine.load %d[%i] : memref<64xf32>
        %s = arith.addf %u, %v : f32
        affine.store %s, %m[%i, %j] : memref<64x64xf32>
      }
    }
  } {tilecast.config = #tilecast.config<block = [1, 32, 2, 64]>}
  return
}

// Elements may be vectors.
// CHECK-LABEL: func @vector_elements(
// CHECK: gpu.launch
// CHECK: %[[FIRST:.*]] = memref.load
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %[[FIRST]]) -> (vector<4xf32>)
// CHECK: memref.store %[[SUM]]
func.func @vector_elements(%m: memref<8x64xvector<4xf32>>, %sums: memref<64xvector<4xf32>>) {
  affine.for %j = 0 to 64 {
    affine.for %k = 0 to 8 {
      %u = affine.load %m[%k, %j] : memref<8x64xvector<4xf32>>
      %v = affine.load %sums[%j] : memref<64xvector<4xf32>>
      %s = arith.addf %u, %v : vector<4xf32>
      affine.store %s, %sums[%j] : memref<64xvector<4xf32>>
    }
  } {tilecast.config = #tilecast.config<block = [64, 1]>}
  return
}
