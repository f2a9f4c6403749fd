// One kernel serves every size: less than a tile, exactly one, and several with
// a rest. With `split`, the small sizes leave some blocks nothing to add.
// RUN: tilecast check %s --format=json --dynamic-size=1 | FileCheck %s
// RUN: tilecast check %s --format=json --dynamic-size=8 | FileCheck %s
// RUN: tilecast check %s --format=json --dynamic-size=16 | FileCheck %s
// RUN: tilecast check %s --format=json --dynamic-size=41 | FileCheck %s

// CHECK-COUNT-3: "status":"passed"
// CHECK-NOT: "status"

!matrix = memref<?x?xf32>

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [16, 16, 8], thread = [2, 4, 8]>}
      ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}

func.func @split(%a: memref<2x?x?xf32>, %b: memref<2x?x12xf32>, %c: memref<2x?x12xf32>) {
  linalg.batch_matmul {tilecast.config = #tilecast.config<block = [1, 16, 8, 8], thread = [1, 2, 4, 4], split = 4>}
      ins(%a, %b : memref<2x?x?xf32>, memref<2x?x12xf32>) outs(%c : memref<2x?x12xf32>)
  return
}

func.func @images_and_channels(%image: memref<?x4x5x?xf32>, %filter: memref<2x3x?x8xf32>, %out: memref<?x3x3x8xf32>) {
  linalg.conv_2d_nhwc_hwcf {
      tilecast.config = #tilecast.config<block = [1, 1, 32, 8, 1, 1, 8], thread = [1, 1, 2, 4, 1, 1, 8]>}
      ins(%image, %filter : memref<?x4x5x?xf32>, memref<2x3x?x8xf32>) outs(%out : memref<?x3x3x8xf32>)
  return
}
