// RUN: tilecast analyze %s | FileCheck %s --match-full-lines
// RUN: tilecast analyze %root/examples/gemv.mlir | FileCheck %s --check-prefix=GEMV --match-full-lines

// The pass prints the same table, and changes nothing.
// RUN: tilecast analyze %s > %t.table
// RUN: tilecast-opt %s --tilecast-print-cost -o %t.after 2>&1 | diff - %t.table
// RUN: tilecast-opt %s | diff - %t.after

// RUN: tilecast analyze %s --kernel=triangle | grep -c '^kernel' | FileCheck %s --check-prefix=ONE
// ONE: 1
// RUN: not tilecast analyze %s --kernel=square 2>&1 | FileCheck %s --check-prefix=NO-SUCH
// NO-SUCH: error: {{.*}}'square'{{.*}}triangle
// RUN: echo | tilecast analyze - 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: warning: there is no GPU kernel in the input

// GEMV:      kernel gemv at {{.*}}gemv.mlir:6:3: exact
// GEMV-NEXT:   one thread
// GEMV-NEXT:     {1 cycle, 1 integer op}
// GEMV-NEXT:     + [128*block_id.x + thread_id.x < arg0.dim0] * (  // line 15
// GEMV-NEXT:         {4 cycles, 4 B global store}
// GEMV-NEXT:         + arg0.dim1 * {9 cycles, 2 flops, 8 B global load}  // loop 0, line 16
// GEMV-NEXT:       )
// GEMV-NEXT:   all threads of grid (grid_dim.x, grid_dim.y, grid_dim.z), block (128, 1, 1)
// GEMV-NEXT:     grid_dim.y*grid_dim.z times each of
// GEMV:          flops               2*arg0.dim1*min(arg0.dim0, 128*grid_dim.x)
// GEMV:        where
// GEMV-NEXT:     arg0.dim0  the size of dimension 0 of argument 0
// GEMV-NEXT:     arg0.dim1  the size of dimension 1 of argument 0

module attributes {gpu.container_module} {
  gpu.module @m {
    // The inner loop runs 0 + 1 + ... + 9 times, so it is a term of the outermost
    // sum and not of the outer loop's.
    // CHECK:      kernel triangle at {{.*}}: exact
    // CHECK-NEXT:   one thread
    // CHECK-NEXT:     10 * {1 cycle, 1 flop}  // loop 0, line {{[0-9]+}}
    // CHECK-NEXT:     + 45 * {1 cycle, 1 flop}  // loop 1, summed over the loops around it, line {{[0-9]+}}
    // CHECK-NEXT:   all threads of grid (2, 1, 1), block (32, 1, 1)
    // CHECK-NEXT:     cycles  3520
    // CHECK-NEXT:     flops   3520
    // CHECK-EMPTY:
    gpu.func @triangle(%x: f32) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
      affine.for %i = 0 to 10 {
        %0 = arith.mulf %x, %x : f32
        affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
          %1 = arith.addf %x, %x : f32
        }
      }
      gpu.return
    }

    // CHECK:      kernel guessed at {{.*}}: an estimate
    // CHECK:          + branch0.taken * {4 cycles, 4 B global store}  // line [[#@LINE+15]]
    // CHECK:        where
    // CHECK-NEXT:     branch0.taken  the condition depends on data (line [[#@LINE+13]]); taken as 1/4, an estimate
    //
    // The two launches that are alike are shown once. A quarter of 256 threads
    // store 4 bytes.
    // CHECK-NEXT:   launched at {{.*}} and 1 more with grid (4, 1, 1), block (64, 1, 1)
    // CHECK:          global_load_bytes   1024
    // CHECK-NEXT:     global_store_bytes  1024*branch0.taken (about 256)
    // CHECK-EMPTY:
    gpu.func @guessed(%a: memref<?xf32>) kernel {
      %zero = arith.constant 0.0 : f32
      %t = gpu.thread_id x
      %v = memref.load %a[%t] : memref<?xf32>
      %negative = arith.cmpf olt, %v, %zero : f32
      scf.if %negative {
        memref.store %zero, %a[%t] : memref<?xf32>
      } {tilecast.expected_taken = 0.25}
      gpu.return
    }

    // CHECK:      kernel bounded at {{.*}}: an upper bound
    // CHECK:          global_store_bytes  {{.*}} (at most 16)
    gpu.func @bounded(%a: memref<4xf32>, %v: vector<4xf32>) kernel
        attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %c0 = arith.constant 0 : index
      %mask = arith.cmpf uno, %v, %v : vector<4xf32>
      vector.maskedstore %a[%c0], %mask, %v : memref<4xf32>, vector<4xi1>, vector<4xf32>
      gpu.return
    }

    // CHECK:      kernel stepped at {{.*}}: exact
    // CHECK:        where
    // CHECK-NEXT:     arg1      argument 1
    // CHECK-NEXT:     arg0.at4  the i32 at byte 4 of argument 0
    // CHECK-NEXT:   provided that
    // CHECK-NEXT:     1 <= {{.*}}arg1{{.*}}  // line [[#@LINE+5]]
    gpu.func @stepped(%sizes: memref<2xi32>, %step: i32, %x: f32) kernel {
      %zero = arith.constant 0 : i32
      %c1 = arith.constant 1 : index
      %n = memref.load %sizes[%c1] : memref<2xi32>
      scf.for %i = %zero to %n step %step : i32 {
        %0 = arith.addf %x, %x : f32
      }
      gpu.return
    }
  }

  func.func @host(%a: memref<?xf32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @m::@guessed blocks in (%c4, %c1, %c1) threads in (%c64, %c1, %c1) args(%a : memref<?xf32>)
    gpu.launch_func @m::@guessed blocks in (%c4, %c1, %c1) threads in (%c64, %c1, %c1) args(%a : memref<?xf32>)
    return
  }
}
