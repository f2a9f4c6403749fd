// The general kernel gives the untiled ops' results. test/Unit/Codegen draws
// many more shapes, layouts and configurations.
// RUN: tilecast check %s --format=json | FileCheck %s
// RUN: tilecast check %s --format=json --target=mi300x --subgroup-size=64 | FileCheck %s

// CHECK-COUNT-16: "status":"passed"
// CHECK-NOT: "status"

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
#none = affine_map<(i, j) -> ()>

func.func @no_loops(%a: memref<f32>, %b: memref<f32>) {
  linalg.abs ins(%a : memref<f32>) outs(%b : memref<f32>)
  return
}

func.func @fill(%value: f16, %a: memref<7x40xf16>) {
  linalg.fill {tilecast.config = #tilecast.config<block = [1, 96]>}
      ins(%value : f16) outs(%a : memref<7x40xf16>)
  return
}

// Threads past the end neither divide by zero nor read what another writes.
func.func @divide_in_place(%a: memref<5x1x13xi32>, %b: memref<5x1x13xi32>) {
  linalg.div {tilecast.config = #tilecast.config<block = [2, 2, 12], thread = [1, 1, 3]>}
      ins(%b, %a : memref<5x1x13xi32>, memref<5x1x13xi32>) outs(%b : memref<5x1x13xi32>)
  return
}

func.func @staged_transpose(%a: memref<3x72x40xf16>, %b: memref<3x40x72xf16>) {
  linalg.transpose ins(%a : memref<3x72x40xf16>) outs(%b : memref<3x40x72xf16>) permutation = [0, 2, 1]
      {tilecast.config = #tilecast.config<block = [2, 32, 64], thread = [1, 4, 8], stages = 1>}
  return
}

func.func @complex_transpose(%a: memref<9x35xcomplex<f32>>, %b: memref<35x9xcomplex<f32>>) {
  linalg.transpose ins(%a : memref<9x35xcomplex<f32>>) outs(%b : memref<35x9xcomplex<f32>>) permutation = [1, 0]
      {tilecast.config = #tilecast.config<block = [16, 8], thread = [2, 1], stages = 1>}
  return
}

// A point out of range adds nothing, not exp(0).
func.func @sum_of_exp(%a: memref<5x301xf32>, %b: memref<5xf32>) {
  linalg.reduce ins(%a : memref<5x301xf32>) outs(%b : memref<5xf32>) dimensions = [1]
      {tilecast.config = #tilecast.config<block = [2, 256], thread = [1, 2]>}
      (%x: f32, %sum: f32) {
    %0 = math.exp %x : f32
    %1 = arith.addf %0, %sum : f32
    linalg.yield %1 : f32
  }
  return
}

func.func @split_sum_and_maximum(%a: memref<301x20xf64>, %b: memref<20xf64>, %c: memref<20xf64>) {
  linalg.generic {indexing_maps = [#all, #column, #column], iterator_types = ["reduction", "parallel"],
                  tilecast.config = #tilecast.config<block = [32, 16], thread = [2, 2], split = 3>}
      ins(%a : memref<301x20xf64>) outs(%b, %c : memref<20xf64>, memref<20xf64>) {
  ^bb0(%x: f64, %sum: f64, %most: f64):
    %0 = arith.addf %sum, %x : f64
    %1 = arith.maximumf %most, %x : f64
    linalg.yield %0, %1 : f64, f64
  }
  return
}

func.func @atomic_sum(%a: memref<30x70xf32>, %b: memref<f32>) {
  linalg.reduce {arith.addf} ins(%a : memref<30x70xf32>) outs(%b : memref<f32>) dimensions = [0, 1]
      {tilecast.config = #tilecast.config<block = [1, 512], thread = [1, 4], split = 4, atomics = 1>}
  return
}

// Threads that make no whole warps cannot shuffle.
func.func @partial_warp(%a: memref<3x200xi16>, %b: memref<3xi16>) {
  linalg.reduce {arith.addi} ins(%a : memref<3x200xi16>) outs(%b : memref<3xi16>) dimensions = [1]
      {tilecast.config = #tilecast.config<block = [2, 40], thread = [1, 1]>}
  return
}

func.func @complex_sum(%a: memref<20x9xcomplex<f32>>, %b: memref<20xcomplex<f32>>) {
  linalg.reduce {complex.add} ins(%a : memref<20x9xcomplex<f32>>) outs(%b : memref<20xcomplex<f32>>) dimensions = [1]
  return
}

// Of equal values the first wins, so the two loops must keep their order.
func.func @argmax(%a: memref<50x12xi8, strided<[1, 50]>>, %most: memref<i8>, %where: memref<index>) {
  linalg.generic {indexing_maps = [#all, #none, #none], iterator_types = ["reduction", "reduction"],
                  tilecast.config = #tilecast.config<block = [4, 8], thread = [4, 8]>}
      ins(%a : memref<50x12xi8, strided<[1, 50]>>) outs(%most, %where : memref<i8>, memref<index>) {
  ^bb0(%x: i8, %best: i8, %at: index):
    %j = linalg.index 1 : index
    %wins = arith.cmpi sgt, %x, %best : i8
    %0 = arith.select %wins, %x, %best : i8
    %1 = arith.select %wins, %j, %at : index
    linalg.yield %0, %1 : i8, index
  }
  return
}

func.func @softmax_in_registers(%a: memref<5x300xf32>) {
  linalg.softmax {tilecast.config = #tilecast.config<block = [2, 512], thread = [1, 8]>}
      dimension(1) ins(%a : memref<5x300xf32>) outs(%a : memref<5x300xf32>)
  return
}

func.func @softmax_in_shared_memory(%a: memref<5x1100xf32>, %b: memref<5x1100xf32>) {
  linalg.softmax {tilecast.config = #tilecast.config<block = [2, 512], thread = [1, 8], stages = 1>}
      dimension(1) ins(%a : memref<5x1100xf32>) outs(%b : memref<5x1100xf32>)
  return
}

func.func @softmax_read_again(%a: memref<2x77x12xf16>, %b: memref<2x77x12xf16>) {
  linalg.softmax {tilecast.config = #tilecast.config<block = [1, 32, 16], thread = [1, 2, 4]>}
      dimension(1) ins(%a : memref<2x77x12xf16>) outs(%b : memref<2x77x12xf16>)
  return
}

func.func @pooling(%a: memref<2x15x15x12xf32>, %window: memref<3x3xf32>, %b: memref<2x7x7x12xf32>) {
  linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%a, %window : memref<2x15x15x12xf32>, memref<3x3xf32>) outs(%b : memref<2x7x7x12xf32>)
  return
}

func.func @depthwise(%a: memref<1x3x11x14xf32>, %filter: memref<3x3x3xf32>, %b: memref<1x3x9x12xf32>) {
  linalg.depthwise_conv_2d_nchw_chw
      {tilecast.config = #tilecast.config<block = [1, 2, 8, 16, 3, 3], thread = [1, 1, 4, 4, 3, 3], stages = 0>}
      ins(%a, %filter : memref<1x3x11x14xf32>, memref<3x3x3xf32>) outs(%b : memref<1x3x9x12xf32>)
  return
}
