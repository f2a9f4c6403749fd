// RUN: grep '^// {' %s | cut -c4- | tilecast predict %s --launches=- --format=json \
// RUN:   | %python %S/Inputs/ratios.py | FileCheck %s

// Which blocks or iterations work must not matter, only how many. The time of
// each launch is checked as a multiple of the first one's, where half do.

// {"kernel": "band", "grid": [8192], "block": [256], "args": [0, 4096, 8192]}
// {"kernel": "band", "grid": [8192], "block": [256], "args": [3500, 7596, 8192]}
// {"kernel": "band", "grid": [8192], "block": [256], "args": [0, 1, 2]}
// {"kernel": "band", "grid": [8193], "block": [256], "args": [1, 2, 2]}
// {"kernel": "band", "grid": [8192], "block": [256], "args": [5, 37, 64]}
// CHECK-COUNT-5: {{^(0.9|1.0|1.1)$}}
// {"kernel": "band", "grid": [8192], "block": [256], "args": [3, 4, 4]}
// CHECK-NEXT: {{^0.[56]$}}
gpu.module @m {
  gpu.func @band(%first: index, %end: index, %period: index, %out: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %trips = arith.constant 10000 : index
    %block = gpu.block_id x
    %i = gpu.global_id x
    %phase = arith.remui %block, %period : index
    %started = arith.cmpi sge, %phase, %first : index
    %before = arith.cmpi slt, %phase, %end : index
    %works = arith.andi %started, %before : i1
    scf.if %works {
      %x = memref.load %out[%i] : memref<?xf32>
      %r = scf.for %k = %c0 to %trips step %c1 iter_args(%v = %x) -> f32 {
        %w = math.fma %v, %x, %x : f32
        scf.yield %w : f32
      }
      memref.store %r, %out[%i] : memref<?xf32>
    }
    gpu.return
  }
}
