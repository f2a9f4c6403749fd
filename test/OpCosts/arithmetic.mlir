// RUN: %totals | FileCheck %s --match-full-lines

// Every kernel here is one thread, unless it says otherwise.
gpu.module @m {
  // add, sub, neg, mul, div and four kinds of min and max: 9 ops on 4 elements.
  // CHECK: float_ops: exact flops=36
  gpu.func @float_ops(%a: vector<4xf32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = arith.addf %a, %a : vector<4xf32>
    %1 = arith.subf %a, %a : vector<4xf32>
    %2 = arith.negf %a : vector<4xf32>
    %3 = arith.mulf %a, %a : vector<4xf32>
    %4 = arith.divf %a, %a : vector<4xf32>
    %5 = arith.maximumf %a, %a : vector<4xf32>
    %6 = arith.minimumf %a, %a : vector<4xf32>
    %7 = arith.maxnumf %a, %a : vector<4xf32>
    %8 = arith.minnumf %a, %a : vector<4xf32>
    gpu.return
  }

  // Comparisons, selections, roundings and conversions are not flops.
  // CHECK: no_flops: exact
  gpu.func @no_flops(%a: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = arith.cmpf olt, %a, %a : f32
    %1 = arith.select %0, %a, %a : f32
    %2 = arith.truncf %a : f32 to f4E2M1FN
    %3 = arith.fptosi %a : f32 to i32
    %4 = math.absf %a : f32
    %5 = math.floor %a : f32
    %6 = arith.bitcast %a : f32 to i32
    %7 = ub.poison : f32
    gpu.return
  }

  // 4 ops on 8 elements, and 3 of the index dialect; casts are free.
  // CHECK: integer_ops: exact integer_ops=35
  gpu.func @integer_ops(%a: vector<8xi4>, %i: index) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %0 = arith.addi %a, %a : vector<8xi4>
    %1 = arith.muli %a, %a : vector<8xi4>
    %2 = arith.divsi %a, %0 : vector<8xi4>
    %3 = arith.cmpi slt, %a, %1 : vector<8xi4>
    %4 = index.add %i, %i
    %5 = index.mul %i, %4
    %6 = index.cmp slt(%4, %5)
    %7 = index.casts %i : index to i32
    gpu.return
  }

  // Each of 6 * 32 threads: an fma on 2 elements (4 flops) and a clamp (2); exp,
  // rsqrt, tanh and powf on 2 elements (8 special ops), and sincos (2).
  // CHECK: math: exact flops=1152 special_ops=1920
  gpu.func @math(%a: vector<2xf16>, %s: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 2, 3, 1>} {
    %0 = math.fma %a, %a, %a : vector<2xf16>
    %1 = math.clampf %s to [%s, %s] : f32
    %2 = math.exp %a : vector<2xf16>
    %3 = math.rsqrt %a : vector<2xf16>
    %4 = math.tanh %a : vector<2xf16>
    %5 = math.powf %a, %a : vector<2xf16>
    %6:2 = math.sincos %s : f32
    gpu.return
  }

  // add 2, mul 6, div 11, abs 3 and a square root. A complex<f32> is 8 bytes.
  // CHECK: complex: exact flops=22 global_load_bytes=8 special_ops=1
  gpu.func @complex(%m: memref<complex<f32>>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %z = memref.load %m[] : memref<complex<f32>>
    %0 = complex.add %z, %z : complex<f32>
    %1 = complex.mul %z, %z : complex<f32>
    %2 = complex.div %z, %z : complex<f32>
    %3 = complex.abs %z : complex<f32>
    %4 = complex.re %z : complex<f32>
    %5 = complex.create %3, %4 : complex<f32>
    gpu.return
  }
}
