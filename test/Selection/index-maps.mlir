// Maps apply to the op's own indices, whether or not a tile is a multiple of the
// divisor. A dependence that leans keeps its carrying loop on the host.
// RUN: tilecast check %s | FileCheck %s
// RUN: tilecast-opt %s --tilecast-select-tiles='only=op=linalg.generic,block=[2,32],thread=[1,2]' -o %t
// RUN: tilecast check %t | FileCheck %s

// CHECK: upsample passed 1
func.func @upsample(%in: memref<9x14xi16>, %out: memref<18x70xi16>) {
  linalg.generic {indexing_maps = [affine_map<(y, x) -> (y floordiv 2, x floordiv 5)>, affine_map<(y, x) -> (y, x)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%in : memref<9x14xi16>) outs(%out : memref<18x70xi16>) {
  ^bb0(%x: i16, %unused: i16):
    linalg.yield %x : i16
  }
  return
}

// CHECK: wavefront passed 9
func.func @wavefront(%grid: memref<12x80xi64>) {
  affine.for %t = 3 to 12 {
    affine.for %x = 0 to 75 {
      %earlier = affine.load %grid[%t - 3, %x + 5] : memref<12x80xi64>
      %twice = arith.addi %earlier, %earlier : i64
      affine.store %twice, %grid[%t, %x] : memref<12x80xi64>
    }
  }
  return
}
