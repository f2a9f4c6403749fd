// RUN: tilecast check %s --dynamic-size=13 --format=json | FileCheck %s
// RUN: tilecast check %s --dynamic-size=1 --format=json | FileCheck %s
// RUN: tilecast check %s --args=0x0,0 --function=triangle | FileCheck %s --check-prefix=EMPTY
// RUN: tilecast check %s --args=4x4,-3 --function=triangle | FileCheck %s --check-prefix=EMPTY
// RUN: %if ptxas %{ tilecast-opt %s --tilecast-select-tiles --tilecast-apply-tiles --tilecast-lower-to-nvvm=format=bin | FileCheck %s --check-prefix=BINARY %}

// EMPTY: passed
// BINARY: gpu.binary

// Each row needs the one before it, so each is a launch.
// CHECK: "function":"wavefront","status":"passed","launches":19,
func.func @wavefront(%m: memref<20x41xi32>) {
  affine.for %i = 1 to 20 {
    affine.for %j = 0 to 40 {
      %up = affine.load %m[%i - 1, %j + 1] : memref<20x41xi32>
      %own = affine.load %m[%i, %j] : memref<20x41xi32>
      %sum = arith.addi %up, %own : i32
      affine.store %sum, %m[%i, %j] : memref<20x41xi32>
    }
  }
  return
}

// The two halves never meet, which takes the bounds to prove.
// CHECK: "function":"triangle","status":"passed","launches":1,
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(i) -> (i + 1)>(%i) to %n {
      %v = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %v, %m[%j, %i] : memref<?x?xf32>
    }
  }
  return
}

// Even elements are written, and odd ones read.
// CHECK: "function":"steps","status":"passed","launches":1,
func.func @steps(%m: memref<99xf32>) {
  affine.for %i = 2 to 98 step 2 {
    %v = affine.load %m[%i - 1] : memref<99xf32>
    affine.store %v, %m[%i] : memref<99xf32>
  }
  return
}

// CHECK: "function":"already_tiled","status":"passed","launches":1,
func.func @already_tiled(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n step 8 {
    affine.for %j = affine_map<(i) -> (i)>(%i) to min affine_map<(i)[n] -> (i + 8, n)>(%i)[%n] {
      %v = affine.load %m[%j] : memref<?xf32>
      %e = math.absf %v : f32
      affine.store %e, %m[%j] : memref<?xf32>
    }
  }
  return
}

// Neither size divides, so some of a thread's iterations are out of range.
// CHECK: "function":"ragged_register_tile","status":"passed","launches":1,
func.func @ragged_register_tile(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 1 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xf32>
        %y = affine.load %b[%k, %j] : memref<?x?xf32>
        %z = affine.load %c[%i, %j] : memref<?x?xf32>
        %sum = math.fma %x, %y, %z : f32
        affine.store %sum, %c[%i, %j] : memref<?x?xf32>
      }
    }
  } {tilecast.config = #tilecast.config<block = [6, 10, 1], thread = [3, 2, 1]>}
  return
}

// The host reads the scalar too, but only after setting it again.
// CHECK: "function":"scalars","status":"passed","launches":1,
func.func @scalars(%m: memref<50x9xf32>, %out: memref<51xf32>, %scale: f32) {
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloca() : memref<f32>
  %factor = memref.alloca() : memref<1xf32>
  affine.store %scale, %factor[0] : memref<1xf32>
  affine.for %i = 0 to 50 {
    affine.store %zero, %sum[] : memref<f32>
    affine.for %j = 0 to 9 {
      %v = affine.load %m[%i, %j] : memref<50x9xf32>
      %isPositive = arith.cmpf ogt, %v, %zero : f32
      scf.if %isPositive {
        %s = memref.load %sum[] : memref<f32>
        %t = arith.addf %s, %v : f32
        memref.store %t, %sum[] : memref<f32>
      }
    }
    %s = affine.load %sum[] : memref<f32>
    %f = affine.load %factor[0] : memref<1xf32>
    %p = arith.mulf %s, %f : f32
    affine.store %p, %out[%i] : memref<51xf32>
  }
  affine.store %scale, %sum[] : memref<f32>
  %last = affine.load %sum[] : memref<f32>
  affine.store %last, %out[50] : memref<51xf32>
  return
}

// CHECK: "function":"private_array","status":"passed","launches":1,
func.func @private_array(%m: memref<45x4xi16>) {
  affine.for %i = 0 to 45 {
    %row = memref.alloca() : memref<4xi16>
    affine.for %j = 0 to 4 {
      %v = affine.load %m[%i, %j] : memref<45x4xi16>
      affine.store %v, %row[3 - %j] : memref<4xi16>
    }
    affine.for %j = 0 to 4 {
      %v = affine.load %row[%j] : memref<4xi16>
      affine.store %v, %m[%i, %j] : memref<45x4xi16>
    }
  } {tilecast.config = #tilecast.config<block = [16, 1, 1], thread = [2, 1, 1]>}
  return
}

// Reductions inside a parallel loop run in order, in each thread.
// CHECK: "function":"inner_reductions","status":"passed","launches":1,
func.func @inner_reductions(%m: memref<37x5x3xf32>, %out: memref<37xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  affine.parallel (%i) = (0) to (37) {
    %sum, %max = affine.parallel (%j, %k) = (0, 0) to (5, 3) reduce ("addf", "maximumf") -> (f32, f32) {
      %v = affine.load %m[%i, %j, %k] : memref<37x5x3xf32>
      affine.yield %v, %v : f32, f32
    }
    %product = scf.parallel (%j) = (%c0) to (%c5) step (%c1) init (%max) -> f32 {
      %v = memref.load %m[%i, %j, %c0] : memref<37x5x3xf32>
      scf.reduce(%v : f32) {
      ^bb0(%x: f32, %y: f32):
        %p = arith.mulf %x, %y : f32
        scf.reduce.return %p : f32
      }
    }
    %total = affine.for %j = 0 to 3 iter_args(%s = %sum) -> f32 {
      %t = arith.addf %s, %product : f32
      affine.yield %t : f32
    }
    affine.store %total, %out[%i] : memref<37xf32>
  } {tilecast.config = #tilecast.config<block = [8, 1, 1, 1, 1], thread = [2, 1, 1, 1, 1]>}
  return
}

// CHECK: "function":"run_time_steps","status":"passed","launches":1,
func.func @run_time_steps(%m: memref<100x7xf64>, %start: index, %step: index) {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c100 = arith.constant 100 : index
  scf.parallel (%i, %j) = (%start, %c1) to (%c100, %c7) step (%step, %c1) {
    %v = memref.load %m[%i, %j] : memref<100x7xf64>
    %n = arith.negf %v : f64
    memref.store %n, %m[%i, %j] : memref<100x7xf64>
  }
  return
}

// CHECK: "function":"forall_of_vectors","status":"passed","launches":1,
func.func @forall_of_vectors(%m: memref<9x40xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%i, %j) = (0, 0) to (9, 40) step (1, 4) {
    %part = memref.subview %m[%i, %j] [1, 4] [1, 1] : memref<9x40xf32> to memref<4xf32, strided<[1], offset: ?>>
    %v = vector.load %part[%c0] : memref<4xf32, strided<[1], offset: ?>>, vector<4xf32>
    %w = arith.mulf %v, %v : vector<4xf32>
    vector.store %w, %part[%c0] : memref<4xf32, strided<[1], offset: ?>>, vector<4xf32>
  }
  return
}

memref.global "private" constant @bins : memref<4xindex> = dense<[2, 0, 2, 1]>

// CHECK: "function":"histogram","status":"passed","launches":1,
func.func @histogram(%counts: memref<3xi32>) {
  %one = arith.constant 1 : i32
  affine.parallel (%i) = (0) to (70) {
    %table = memref.get_global @bins : memref<4xindex>
    %bin = affine.load %table[%i mod 4] : memref<4xindex>
    %old = memref.atomic_rmw addi %one, %counts[%bin] : (i32, memref<3xi32>) -> i32
  }
  return
}

// CHECK: "function":"numbered_space","status":"passed","launches":2,
func.func @numbered_space(%m: memref<40xi32>) {
  %copy = memref.alloc() : memref<40xi32, 2>
  affine.for %i = 0 to 40 {
    %v = affine.load %m[%i] : memref<40xi32>
    affine.store %v, %copy[39 - %i] : memref<40xi32, 2>
  }
  scf.forall (%i) in (40) {
    %one = memref.subview %copy[%i] [1] [1] : memref<40xi32, 2> to memref<i32, strided<[], offset: ?>, 2>
    %v = memref.load %one[] : memref<i32, strided<[], offset: ?>, 2>
    memref.store %v, %m[%i] : memref<40xi32>
  }
  memref.dealloc %copy : memref<40xi32, 2>
  return
}

// The inner loop has no iterations, and the element that it sums into does not exist.
// CHECK: "function":"no_iterations","status":"passed","launches":2,
func.func @no_iterations(%m: memref<8xf32>, %n: index) {
  affine.for %i = 0 to 8 {
    affine.for %j = %n to 1 {
      %v = affine.load %m[%i + 8] : memref<8xf32>
      %w = arith.addf %v, %v : f32
      affine.store %w, %m[%i + 8] : memref<8xf32>
    }
  }
  affine.for %i = 5 to 5 {
    %v = affine.load %m[%i] : memref<8xf32>
    %w = arith.addf %v, %v : f32
    affine.store %w, %m[%i] : memref<8xf32>
  }
  return
}
