// The contraction kernel gives the untiled ops' results. test/Unit/Codegen draws
// many more shapes, layouts, types and configurations.
// RUN: tilecast check %s --format=json | FileCheck %s

// CHECK-COUNT-15: "status":"passed"
// CHECK-NOT: "status"

func.func @batch(%a: memref<3x19x21xf32>, %b: memref<3x21x36xf32>, %c: memref<3x19x36xf32>) {
  linalg.batch_matmul {tilecast.config = #tilecast.config<block = [1, 16, 32, 8], thread = [1, 2, 4, 8]>}
      ins(%a, %b : memref<3x19x21xf32>, memref<3x21x36xf32>) outs(%c : memref<3x19x36xf32>)
  return
}

func.func @one_row(%a: memref<1x70xf32>, %b: memref<70x40xf32>, %c: memref<1x40xf32>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32, 16], thread = [4, 4, 16]>}
      ins(%a, %b : memref<1x70xf32>, memref<70x40xf32>) outs(%c : memref<1x40xf32>)
  return
}

// Two loops in every class, and a result that interleaves them.
func.func @contract(%a: memref<2x5x3x4x6xf64>, %b: memref<6x2x7x3x2xf64>, %c: memref<7x5x2x2x4xf64>) {
  linalg.contract indexing_maps = [
      affine_map<(b, m0, m1, n0, n1, k0, k1) -> (b, m0, k0, m1, k1)>,
      affine_map<(b, m0, m1, n0, n1, k0, k1) -> (k1, b, n0, k0, n1)>,
      affine_map<(b, m0, m1, n0, n1, k0, k1) -> (n0, m0, b, n1, m1)>]
      {tilecast.config = #tilecast.config<block = [1, 4, 4, 4, 2, 2, 4], thread = [1, 1, 2, 1, 2, 2, 4]>}
      ins(%a, %b : memref<2x5x3x4x6xf64>, memref<6x2x7x3x2xf64>) outs(%c : memref<7x5x2x2x4xf64>)
  return
}

func.func @strided_nhwc(%image: memref<2x15x15x3xf32>, %filter: memref<7x7x3x8xf32>, %out: memref<2x5x5x8xf32>) {
  linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>,
      tilecast.config = #tilecast.config<block = [1, 1, 32, 8, 1, 1, 16], thread = [1, 1, 4, 2, 1, 1, 8]>}
      ins(%image, %filter : memref<2x15x15x3xf32>, memref<7x7x3x8xf32>) outs(%out : memref<2x5x5x8xf32>)
  return
}

func.func @dilated_nchw(%image: memref<2x5x10x12xf16>, %filter: memref<9x5x3x3xf16>, %out: memref<2x9x6x8xf16>) {
  linalg.conv_2d_nchw_fchw {dilations = dense<2> : tensor<2xi64>,
      tilecast.config = #tilecast.config<block = [1, 8, 1, 64, 1, 1, 8], thread = [1, 4, 1, 4, 1, 1, 8], split = 2>}
      ins(%image, %filter : memref<2x5x10x12xf16>, memref<9x5x3x3xf16>) outs(%out : memref<2x9x6x8xf16>)
  return
}

func.func @grouped(%image: memref<1x3x4x7x7xf32>, %filter: memref<3x6x4x3x3xf32>, %out: memref<1x3x6x5x5xf32>) {
  linalg.conv_2d_ngchw_gfchw {
      tilecast.config = #tilecast.config<block = [1, 1, 6, 1, 32, 1, 1, 8], thread = [1, 1, 3, 1, 2, 1, 1, 8]>}
      ins(%image, %filter : memref<1x3x4x7x7xf32>, memref<3x6x4x3x3xf32>) outs(%out : memref<1x3x6x5x5xf32>)
  return
}

// Padding with zeros before the zero points are taken off would add to the sums.
func.func @zero_points(%a: memref<18x20xi8>, %b: memref<20x24xi8>, %c: memref<18x24xi32>, %za: i32, %zb: i32) {
  linalg.quantized_matmul {tilecast.config = #tilecast.config<block = [16, 16, 16], thread = [2, 4, 16]>}
      ins(%a, %b, %za, %zb : memref<18x20xi8>, memref<20x24xi8>, i32, i32) outs(%c : memref<18x24xi32>)
  return
}

func.func @wrapping(%a: memref<20x48xi8>, %b: memref<48x32xi8>, %c: memref<20x32xi8>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [16, 32, 32], thread = [4, 4, 16]>}
      ins(%a, %b : memref<20x48xi8>, memref<48x32xi8>) outs(%c : memref<20x32xi8>)
  return
}

func.func @atomics(%a: memref<20x100xf32>, %b: memref<100x20xf32>, %c: memref<20x20xf32>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [16, 16, 8], thread = [2, 2, 8], split = 4, atomics = 1>}
      ins(%a, %b : memref<20x100xf32>, memref<100x20xf32>) outs(%c : memref<20x20xf32>)
  return
}

#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#out = affine_map<(m, n, k) -> (m, n)>
#step = affine_map<(m, n, k) -> (k)>

// One factor has a second read and a loop's index, and divides by what would be
// zero past the edge.
func.func @computed_factor(%a: memref<13x20xi32>, %scale: memref<20xi32>, %b: memref<20x12xi32>, %c: memref<13x12xi32>) {
  linalg.generic {indexing_maps = [#lhs, #step, #rhs, #out], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %scale, %b : memref<13x20xi32>, memref<20xi32>, memref<20x12xi32>) outs(%c : memref<13x12xi32>)
      attrs = {tilecast.config = #tilecast.config<block = [16, 16, 8], thread = [2, 4, 8]>} {
  ^bb0(%x: i32, %s: i32, %y: i32, %sum: i32):
    %k = linalg.index 2 : index
    %depth = arith.constant 20 : index
    %rest = arith.subi %depth, %k : index
    %divisor = arith.index_cast %rest : index to i32
    %scaled = arith.addi %x, %s : i32
    %factor = arith.divsi %scaled, %divisor : i32
    %product = arith.muli %factor, %y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  }
  return
}

#all = affine_map<(m, n) -> (m, n)>
#row = affine_map<(m, n) -> (m)>
#column = affine_map<(m, n) -> (n)>
#epilogue = {indexing_maps = [#all, #row, #column, #all, #all], iterator_types = ["parallel", "parallel"]}
!sums = tensor<19x22xf32>
!halves = tensor<19x22xf16>

// Reads by row and by column, work that rows share, and writes of two types.
func.func @epilogue(%a: tensor<19x40xf32>, %b: tensor<40x22xf32>, %c: !sums, %rows: tensor<19xf32>,
                    %columns: tensor<22xf32>, %h: !halves) -> (!sums, !halves) {
  %sums = linalg.matmul {tilecast.config = #tilecast.config<block = [16, 16, 8], thread = [2, 4, 8], group = 0>}
      ins(%a, %b : tensor<19x40xf32>, tensor<40x22xf32>) outs(%c : !sums) -> !sums
  %r:2 = linalg.generic #epilogue ins(%sums, %rows, %columns : !sums, tensor<19xf32>, tensor<22xf32>)
      outs(%c, %h : !sums, !halves) attrs = {tilecast.config = #tilecast.config<group = 0>} {
  ^bb0(%sum: f32, %shift: f32, %scale: f32, %old: f32, %unused: f16):
    %square = arith.mulf %scale, %scale : f32
    %scaled = arith.mulf %sum, %square : f32
    %shifted = arith.addf %scaled, %shift : f32
    %half = arith.truncf %shifted : f32 to f16
    linalg.yield %scaled, %half : f32, f16
  } -> (!sums, !halves)
  return %r#0, %r#1 : !sums, !halves
}

// The same after threads and blocks have split the sum.
func.func @split_epilogue(%a: tensor<19x90xf32>, %b: tensor<90x22xf32>, %c: !sums, %bias: tensor<22xf32>) -> (!sums, !sums) {
  %x = linalg.matmul {tilecast.config = #tilecast.config<block = [8, 8, 16], thread = [4, 2, 4], group = 0>}
      ins(%a, %b : tensor<19x90xf32>, tensor<90x22xf32>) outs(%c : !sums) -> !sums
  %y = linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [#all, #column, #all]
      {tilecast.config = #tilecast.config<group = 0>} ins(%x, %bias : !sums, tensor<22xf32>) outs(%c : !sums) -> !sums
  %z = linalg.matmul {tilecast.config = #tilecast.config<block = [8, 8, 16], thread = [4, 2, 4], split = 4, group = 1>}
      ins(%a, %b : tensor<19x90xf32>, tensor<90x22xf32>) outs(%c : !sums) -> !sums
  %w = linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [#all, #column, #all]
      {tilecast.config = #tilecast.config<group = 1>} ins(%z, %bias : !sums, tensor<22xf32>) outs(%c : !sums) -> !sums
  return %y, %w : !sums, !sums
}

!mask = tensor<19x22xi1>
!pairs = tensor<19x22xcomplex<f32>>

// Types that make no vectors, in a factor and after the sum.
func.func @scalar_types(%a: tensor<19x40xcomplex<f32>>, %scale: tensor<40xf32>, %b: tensor<40x22xf32>, %c: !sums,
                        %rows: tensor<19xi1>, %columns: tensor<22xcomplex<f32>>) -> (!pairs, !mask) {
  %sums = linalg.generic {indexing_maps = [#lhs, #step, #rhs, #out], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %scale, %b : tensor<19x40xcomplex<f32>>, tensor<40xf32>, tensor<40x22xf32>) outs(%c : !sums)
      attrs = {tilecast.config = #tilecast.config<block = [16, 16, 16], thread = [2, 4, 16], group = 0>} {
  ^bb0(%x: complex<f32>, %s: f32, %y: f32, %sum: f32):
    %real = complex.re %x : complex<f32>
    %factor = arith.addf %real, %s : f32
    %product = arith.mulf %factor, %y : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> !sums
  %pairs = tensor.empty() : !pairs
  %mask = tensor.empty() : !mask
  %r:2 = linalg.generic #epilogue ins(%sums, %rows, %columns : !sums, tensor<19xi1>, tensor<22xcomplex<f32>>)
      outs(%pairs, %mask : !pairs, !mask) attrs = {tilecast.config = #tilecast.config<group = 0>} {
  ^bb0(%sum: f32, %keep: i1, %column: complex<f32>, %old: complex<f32>, %unused: i1):
    %negated = complex.neg %column : complex<f32>
    %imaginary = complex.im %negated : complex<f32>
    %pair = complex.create %sum, %imaginary : complex<f32>
    linalg.yield %pair, %keep : complex<f32>, i1
  } -> (!pairs, !mask)
  return %r#0, %r#1 : !pairs, !mask
}

// Padding must not change the sign of a sum of negative zeros, as 1 / x shows.
func.func @negative_zeros(%c: !sums) -> !sums {
  %a = arith.constant dense<-0.0> : tensor<19x11xf32>
  %b = arith.constant dense<1.0> : tensor<11x22xf32>
  %zeros = arith.constant dense<-0.0> : !sums
  %sums = linalg.matmul {tilecast.config = #tilecast.config<block = [16, 16, 8], thread = [2, 4, 4], split = 2>}
      ins(%a, %b : tensor<19x11xf32>, tensor<11x22xf32>) outs(%zeros : !sums) -> !sums
  %r = linalg.reciprocal ins(%sums : !sums) outs(%c : !sums) -> !sums
  return %r : !sums
}

// More batches than the grid's z axis can hold.
func.func @folded_batch(%a: memref<65540x1x1xf32>, %b: memref<65540x1x2xf32>, %c: memref<65540x1x2xf32>) {
  linalg.batch_matmul {tilecast.config = #tilecast.config<block = [1, 1, 32, 1], thread = [1, 1, 1, 1]>}
      ins(%a, %b : memref<65540x1x1xf32>, memref<65540x1x2xf32>) outs(%c : memref<65540x1x2xf32>)
  return
}
