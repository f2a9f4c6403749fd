// RUN: %counts %s | FileCheck %s
// RUN: tilecast-opt %s --convert-scf-to-cf -o %t.mlir
// RUN: grep LAUNCH: %s >> %t.mlir
// RUN: %counts %t.mlir | FileCheck %s

gpu.module @m {
  // 20, 17, ..., 2 are 7 trips, of 2 flops, and 8 tests, of 1.
  // LAUNCH: count_down {"args": [20]}
  // CHECK: count_down: exact flops=22;
  // LAUNCH: count_down {"args": [-1]}
  // CHECK: count_down: exact flops=1;
  gpu.func @count_down(%n: i32, %x: f32) kernel {
    %c0 = arith.constant 0 : i32
    %c3 = arith.constant 3 : i32
    %r = scf.while (%i = %n) : (i32) -> i32 {
      %y = arith.addf %x, %x : f32
      %go = arith.cmpi sge, %i, %c0 : i32
      scf.condition(%go) %i : i32
    } do {
    ^bb0(%i: i32):
      %y = math.fma %x, %x, %x : f32
      %next = arith.subi %i, %c3 : i32
      scf.yield %next : i32
    }
    gpu.return
  }

  // The body runs once even if the bound is 0.
  // LAUNCH: test_last {"args": [0]}
  // CHECK: test_last: exact flops=1;
  // LAUNCH: test_last {"args": [9]}
  // CHECK: test_last: exact flops=9;
  gpu.func @test_last(%n: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %r = scf.while (%i = %c0) : (index) -> index {
      %y = arith.addf %x, %x : f32
      %next = arith.addi %i, %c1 : index
      %go = arith.cmpi slt, %next, %n : index
      scf.condition(%go) %next : index
    } do {
    ^bb0(%i: index):
      scf.yield %i : index
    }
    gpu.return
  }

  // A step of 2 never meets an odd bound.
  // LAUNCH: until_equal {"args": [10]}
  // CHECK: until_equal: exact flops=5;
  // LAUNCH: until_equal {"args": [11]}
  // CHECK: until_equal: inexact
  gpu.func @until_equal(%n: i32, %x: f32) kernel {
    %c0 = arith.constant 0 : i32
    %c2 = arith.constant 2 : i32
    %r = scf.while (%i = %c0) : (i32) -> i32 {
      %go = arith.cmpi ne, %i, %n : i32
      scf.condition(%go) %i : i32
    } do {
    ^bb0(%i: i32):
      %y = arith.addf %x, %x : f32
      %next = arith.addi %i, %c2 : i32
      scf.yield %next : i32
    }
    gpu.return
  }

  // A tree reduction of 256 values adds 128 + 64 + ... + 1 times.
  // LAUNCH: halving {"block": [256]}
  // CHECK: halving: exact flops=255;
  gpu.func @halving(%x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %t = gpu.thread_id x
    %size = gpu.block_dim x
    %half = arith.divui %size, %c2 : index
    %r = scf.while (%s = %half) : (index) -> index {
      %go = arith.cmpi ugt, %s, %c0 : index
      scf.condition(%go) %s : index
    } do {
    ^bb0(%s: index):
      %active = arith.cmpi ult, %t, %s : index
      scf.if %active {
        %y = arith.addf %x, %x : f32
      }
      %next = arith.divui %s, %c2 : index
      scf.yield %next : index
    }
    gpu.return
  }

  // 3, 12, 48 and 192 are below 768; the loop after runs to the final 768.
  // LAUNCH: doubling {"args": [768]}
  // CHECK: doubling: exact flops=772;
  gpu.func @doubling(%n: i32, %x: f32) kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %c3 = arith.constant 3 : i32
    %r = scf.while (%s = %c3) : (i32) -> i32 {
      %go = arith.cmpi slt, %s, %n : i32
      scf.condition(%go) %s : i32
    } do {
    ^bb0(%s: i32):
      %y = arith.addf %x, %x : f32
      %next = arith.shli %s, %c2 : i32
      scf.yield %next : i32
    }
    scf.for %i = %c0 to %r step %c1 : i32 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // LAUNCH: converging
  // CHECK: converging: inexact flops=16 ?loop0.trips;
  // LAUNCH: converging {"bindings": {"loop0.trips": 40}}
  // CHECK: converging: exact flops=40;
  gpu.func @converging(%x: f32, %limit: f32) kernel {
    %r = scf.while (%v = %x) : (f32) -> f32 {
      %go = arith.cmpf ogt, %v, %limit : f32
      scf.condition(%go) %v : f32
    } do {
    ^bb0(%v: f32):
      %next = arith.mulf %v, %limit : f32
      scf.yield %next : f32
    }
    gpu.return
  }

  // Data may end the loop early, so its known bound is an upper one.
  // LAUNCH: at_most {"args": [50]}
  // CHECK: at_most: inexact flops=50 ?loop0.trips;
  gpu.func @at_most(%n: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %r:2 = scf.while (%i = %c0, %v = %x) : (index, f32) -> (index, f32) {
      %inside = arith.cmpi slt, %i, %n : index
      %large = arith.cmpf ogt, %v, %x : f32
      %go = arith.andi %inside, %large : i1
      scf.condition(%go) %i, %v : index, f32
    } do {
    ^bb0(%i: index, %v: f32):
      %w = arith.mulf %v, %x : f32
      %next = arith.addi %i, %c1 : index
      scf.yield %next, %w : index, f32
    }
    gpu.return
  }
}

gpu.module @until_zero {
  // 100 has seven bits.
  // LAUNCH: count_bits {"args": [100]}
  // CHECK: count_bits: exact flops=7;
  gpu.func @count_bits(%n: i32, %x: f32) kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %r = scf.while (%i = %n) : (i32) -> i32 {
      %go = arith.cmpi ne, %i, %c0 : i32
      scf.condition(%go) %i : i32
    } do {
    ^bb0(%i: i32):
      %y = arith.addf %x, %x : f32
      %next = arith.shrui %i, %c1 : i32
      scf.yield %next : i32
    }
    gpu.return
  }

  // LAUNCH: past_the_sign
  // CHECK: past_the_sign: exact flops=200;
  gpu.func @past_the_sign(%x: f32) kernel {
    %c0 = arith.constant 0 : i8
    %c1 = arith.constant 1 : i8
    %end = arith.constant 200 : i8
    %r = scf.while (%i = %c0) : (i8) -> i8 {
      %go = arith.cmpi ne, %i, %end : i8
      scf.condition(%go) %i : i8
    } do {
    ^bb0(%i: i8):
      %y = arith.addf %x, %x : f32
      %next = arith.addi %i, %c1 : i8
      scf.yield %next : i8
    }
    gpu.return
  }

  // LAUNCH: wide
  // CHECK: wide: exact flops=10;
  gpu.func @wide(%x: f32) kernel {
    %c0 = arith.constant 0 : i128
    %c1 = arith.constant 1 : i128
    %c10 = arith.constant 10 : i128
    scf.for %i = %c0 to %c10 step %c1 : i128 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }
}
