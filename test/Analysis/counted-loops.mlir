// RUN: %counts %s | FileCheck %s
// The same loops as blocks give the same counts.
// RUN: tilecast-opt %s --lower-affine --convert-scf-to-cf -o %t.mlir
// RUN: grep LAUNCH: %s >> %t.mlir
// RUN: %counts %t.mlir | FileCheck %s

gpu.module @m {
  // -7, -2, 3 and 8; then an empty range.
  // LAUNCH: signed {"args": [-7, 9, 5]}
  // CHECK: signed: exact flops=4;
  // LAUNCH: signed {"args": [9, -7, 5]}
  // CHECK: signed: exact;
  // LAUNCH: signed {"args": [0, null, 1]}
  // CHECK: signed: unbound: {{.*}}arg1
  gpu.func @signed(%lb: i16, %ub: i16, %step: i16, %x: f32) kernel {
    scf.for %i = %lb to %ub step %step : i16 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // 200 has its top bit set, in either spelling: 100, 110, ..., 190.
  // LAUNCH: unsigned {"args": [200]}
  // CHECK: unsigned: exact flops=10;
  // LAUNCH: unsigned {"args": [-56]}
  // CHECK: unsigned: exact flops=10;
  gpu.func @unsigned(%ub: i8, %x: f32) kernel {
    %lb = arith.constant 100 : i8
    %step = arith.constant 10 : i8
    scf.for unsigned %i = %lb to %ub step %step : i8 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // Each element once, with 2^40 threads as with 96.
  // LAUNCH: grid_stride {"grid": [3], "block": [32], "args": [{"shape": [1001]}]}
  // CHECK: grid_stride: exact global_load_bytes=4004;
  // LAUNCH: grid_stride {"grid": [1073741824], "block": [1024], "args": [{"shape": [5000000000001]}]}
  // CHECK: grid_stride: exact global_load_bytes=20000000000004;
  gpu.func @grid_stride(%a: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %n = memref.dim %a, %c0 : memref<?xf32>
    %first = gpu.global_id x
    %threads = gpu.block_dim x
    %blocks = gpu.grid_dim x
    %stride = arith.muli %threads, %blocks : index
    scf.for %i = %first to %n step %stride {
      %v = memref.load %a[%i] : memref<?xf32>
    }
    gpu.return
  }

  // The pairs j <= i of 2000000 rows: n (n + 1) / 2.
  // LAUNCH: triangle {"args": [2000000]}
  // CHECK: triangle: exact flops=2000001000000;
  // LAUNCH: triangle {"args": [-3]}
  // CHECK: triangle: exact;
  gpu.func @triangle(%n: index, %x: f32) kernel {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %y = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // A band of half-width 2 in 100 rows has 5 * 100 - 2 * (2 + 1) entries.
  // LAUNCH: band {"args": [100]}
  // CHECK: band: exact flops=494;
  gpu.func @band(%n: index, %x: f32) kernel {
    affine.for %i = 0 to %n {
      affine.for %j = max affine_map<(i) -> (0, i - 2)>(%i)
          to min affine_map<(i)[n] -> (n, i + 3)>(%i)[%n] {
        %y = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // Tiles of 16 with a tail cover each element once.
  // LAUNCH: tail {"args": [1000000007]}
  // CHECK: tail: exact flops=1000000007;
  gpu.func @tail(%n: index, %x: f32) kernel {
    affine.for %i = 0 to %n step 16 {
      affine.for %j = 0 to min affine_map<(i)[n] -> (16, n - i)>(%i)[%n] {
        %y = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // 2^33 * 2^33 does not fit 64 bits.
  // LAUNCH: huge {"args": [8589934592]}
  // CHECK: huge: exact flops=73786976294838206464;
  gpu.func @huge(%n: index, %x: f32) kernel {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %y = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // The first loop leaves 5 + 3 * 4 in its counter, which bounds the second.
  // LAUNCH: carried_counter
  // CHECK: carried_counter: exact flops=17;
  gpu.func @carried_counter(%x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %n = scf.for %i = %c0 to %c4 step %c1 iter_args(%k = %c5) -> index {
      %next = arith.addi %k, %c3 : index
      scf.yield %next : index
    }
    scf.for %i = %c0 to %n step %c1 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // 3 * 4 points, each with a product and its reduction.
  // LAUNCH: parallel
  // CHECK: parallel: exact flops=24;
  gpu.func @parallel(%x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c5 = arith.constant 5 : index
    %c8 = arith.constant 8 : index
    %r = scf.parallel (%i, %j) = (%c0, %c0) to (%c5, %c8) step (%c2, %c2) init (%x) -> f32 {
      %y = arith.mulf %x, %x : f32
      scf.reduce(%y : f32) {
      ^bb0(%a: f32, %b: f32):
        %s = arith.addf %a, %b : f32
        scf.reduce.return %s : f32
      }
    }
    gpu.return
  }
}
