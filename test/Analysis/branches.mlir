// RUN: %counts %s | FileCheck %s
// RUN: tilecast-opt %s --lower-affine --convert-scf-to-cf -o %t.mlir
// RUN: grep LAUNCH: %s >> %t.mlir
// RUN: %counts %t.mlir | FileCheck %s

gpu.module @m {
  // 1000 threads pass and do 1 flop; the other 24 do 2.
  // LAUNCH: guard {"grid": [4], "block": [256], "args": [1000]}
  // CHECK: guard: exact flops=1048;
  gpu.func @guard(%n: index, %x: f32) kernel {
    %i = gpu.global_id x
    %inside = arith.cmpi slt, %i, %n : index
    scf.if %inside {
      %y = arith.addf %x, %x : f32
    } else {
      %y = math.fma %x, %x, %x : f32
    }
    gpu.return
  }

  // Thread 0 gives -1, which is huge without its sign: threads 1 to 10 pass.
  // LAUNCH: two_bounds_at_once {"block": [32], "args": [10]}
  // CHECK: two_bounds_at_once: exact flops=10;
  gpu.func @two_bounds_at_once(%n: index, %x: f32) kernel {
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %i = arith.subi %t, %c1 : index
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // Of 0 to 511, the low byte is negative for half.
  // LAUNCH: narrow_type {"block": [512]}
  // CHECK: narrow_type: exact flops=256;
  gpu.func @narrow_type(%x: f32) kernel {
    %zero = arith.constant 0 : i8
    %t = gpu.thread_id x
    %byte = arith.index_cast %t : index to i8
    %negative = arith.cmpi slt, %byte, %zero : i8
    scf.if %negative {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // A 32-bit index is taken not to overflow, and each launch checks that.
  // LAUNCH: overflow {"grid": [1000], "block": [1024], "args": [5000]}
  // CHECK: overflow: exact flops=5000;
  // LAUNCH: overflow {"grid": [4000000], "block": [1024], "args": [5000]}
  // CHECK: overflow: inexact
  gpu.func @overflow(%n: i32, %x: f32) kernel {
    %wide = gpu.global_id x
    %i = arith.index_cast %wide : index to i32
    %inside = arith.cmpi slt, %i, %n : i32
    scf.if %inside {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // The multiples of 3 from 0 to 99 are 34.
  // LAUNCH: affine_set
  // CHECK: affine_set: exact flops=34;
  gpu.func @affine_set(%x: f32) kernel {
    affine.for %i = 0 to 200 {
      affine.if affine_set<(i) : (i mod 3 == 0, 99 - i >= 0)>(%i) {
        %y = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // Threads 0 and 1 choose 2 and 3 trips, and the other six choose 10.
  // LAUNCH: switch {"block": [8]}
  // CHECK: switch: exact flops=65;
  gpu.func @switch(%x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %n = scf.index_switch %t -> index
    case 0 {
      %c2 = arith.constant 2 : index
      scf.yield %c2 : index
    }
    case 1 {
      %c3 = arith.constant 3 : index
      scf.yield %c3 : index
    }
    default {
      %c10 = arith.constant 10 : index
      scf.yield %c10 : index
    }
    scf.for %i = %c0 to %n step %c1 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // A reduction over 32 lanes takes five steps, and is a guess for other sizes.
  // LAUNCH: warp_sum {"block": [32]}
  // CHECK: warp_sum: exact
  // LAUNCH: warp_sum {"block": [64], "bindings": {"subgroup_size": 64}}
  // CHECK: warp_sum: inexact
  gpu.func @warp_sum(%x: f32) kernel {
    %sum = gpu.subgroup_reduce add %x : (f32) -> f32
    gpu.return
  }

  // The target gives the width of a warp: 4 of 100 threads are lane 0.
  // LAUNCH: first_lane {"block": [100]}
  // CHECK: first_lane: exact flops=4;
  gpu.func @first_lane(%x: f32) kernel {
    %c0 = arith.constant 0 : index
    %lane = gpu.lane_id
    %first = arith.cmpi eq, %lane, %c0 : index
    scf.if %first {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }
}
