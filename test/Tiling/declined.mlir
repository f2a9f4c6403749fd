// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-select-tiles \
// RUN:   --tilecast-apply-tiles | FileCheck %s --implicit-check-not=tilecast.config \
// RUN:   --implicit-check-not=gpu.dynamic_shared_memory

// CHECK: linalg.matmul

func.func @tiny_floats(%a: memref<64x64xf8E5M2>, %b: memref<64x64xf8E5M2>, %c: memref<64x64xf32>) {
  // expected-remark @below {{'linalg.matmul' is not tiled: elements of type f8E5M2 are not supported}}
  linalg.matmul ins(%a, %b : memref<64x64xf8E5M2>, memref<64x64xf8E5M2>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @empty(%a: memref<64x0xf32>, %b: memref<0x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{it has no iterations}}
  linalg.matmul ins(%a, %b : memref<64x0xf32>, memref<0x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @shared(%a: memref<64x64xf32, 3>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{an operand is not in global memory}}
  linalg.matmul ins(%a, %b : memref<64x64xf32, 3>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @encoded(%a: tensor<64x64xf32, "packed">, %b: tensor<64x64xf32>, %c: tensor<64x64xf32>) {
  // expected-remark @below {{an operand has an encoding}}
  %r = linalg.matmul ins(%a, %b : tensor<64x64xf32, "packed">, tensor<64x64xf32>) outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
  return
}

// -----

func.func @vast(%a: memref<4000000000x4000000000xf32>, %b: memref<4000000000x4000000000xf32>, %c: memref<4000000000x4000000000xf32>) {
  // expected-remark @below {{it has too many iterations for 64-bit indices}}
  linalg.matmul ins(%a, %b : memref<4000000000x4000000000xf32>, memref<4000000000x4000000000xf32>) outs(%c : memref<4000000000x4000000000xf32>)
  return
}

// -----

func.func @too_many_blocks(%a: memref<100000000x1xf32>, %b: memref<1x100000000xf32>, %c: memref<100000000x100000000xf32>) {
  // expected-remark @below {{no tile fits h100}}
  linalg.matmul ins(%a, %b : memref<100000000x1xf32>, memref<1x100000000xf32>) outs(%c : memref<100000000x100000000xf32>)
  return
}

// -----

func.func @rows_overlap(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32, strided<[63, 1]>>) {
  // expected-remark @below {{elements of its output may share an address}}
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32, strided<[63, 1]>>)
  return
}

// -----

func.func @in_place(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{its output may overlap an input}}
  linalg.matmul ins(%c, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @view_of_output(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  %view = memref.reinterpret_cast %c to offset: [0], sizes: [64, 64], strides: [64, 1]
      : memref<64x64xf32> to memref<64x64xf32>
  // expected-remark @below {{its output may overlap an input}}
  linalg.matmul ins(%a, %view : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @either_buffer(%a: memref<64x64xf32>, %c: memref<64x64xf32>, %which: i1) {
  %b = arith.select %which, %a, %c : memref<64x64xf32>
  // expected-remark @below {{its output may overlap an input}}
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

memref.global @g : memref<64x64xf32>
func.func @one_global(%a: memref<64x64xf32>) {
  %b = memref.get_global @g : memref<64x64xf32>
  %c = memref.get_global @g : memref<64x64xf32>
  // expected-remark @below {{its output may overlap an input}}
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @in_a_kernel(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-remark @below {{it is inside 'gpu.launch', which cannot launch a kernel}}
    linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
    gpu.terminator
  }
  return
}


// -----

func.func @far_apart(%a: memref<4xf32, strided<[1000000000000000000]>>, %b: memref<4xf32>) {
  // expected-remark @below {{an operand is too large for 64-bit addresses}}
  linalg.copy ins(%a : memref<4xf32, strided<[1000000000000000000]>>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @backwards(%a: memref<4xf32, strided<[-1], offset: 3>>, %b: memref<4xf32>) {
  // expected-remark @below {{an operand has a negative stride or offset}}
  linalg.copy ins(%a : memref<4xf32, strided<[-1], offset: 3>>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @blocked(%a: memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>, %b: memref<8xf32>) {
  // expected-remark @below {{an operand's layout is not strided}}
  linalg.copy ins(%a : memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>) outs(%b : memref<8xf32>)
  return
}

// -----

func.func @foreign_space(%a: memref<8xf32, 2>, %b: memref<8xf32>) {
  // expected-remark @below {{an operand is not in global memory}}
  linalg.copy ins(%a : memref<8xf32, 2>) outs(%b : memref<8xf32>)
  return
}

// -----

func.func @transposed_in_place(%a: memref<8x8xf32>) {
  // expected-remark @below {{its output may overlap an input}}
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<8x8xf32>) outs(%a : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @scatter(%a: memref<8xf32>, %b: memref<16xf32>) {
  // expected-remark @below {{an output's index is neither a loop nor a constant}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>],
      iterator_types = ["parallel"]}
      ins(%a : memref<8xf32>) outs(%b : memref<16xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @diagonal(%a: tensor<8xf32>, %b: tensor<8x8xf32>) {
  // expected-remark @below {{it writes only a part of a tensor}}
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<8xf32>) outs(%b : tensor<8x8xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  } -> tensor<8x8xf32>
  return
}

// -----

func.func @map_and_reduce(%a: memref<8xf32>, %b: memref<f32>) {
  // expected-remark @below {{its outputs are not indexed by the same loops}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      outs(%a, %b : memref<8xf32>, memref<f32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y, %x : f32, f32
  }
  return
}

// -----

func.func @huge_divisor(%a: memref<8xf32>, %b: memref<8xf32>) {
  // expected-remark @below {{an indexing map is not affine in small constants}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i floordiv 2000000000000)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : memref<8xf32>) outs(%b : memref<8xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @prints(%a: memref<8xf32>) {
  // expected-remark @below {{its body has 'vector.print', which may have side effects}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : memref<8xf32>) {
  ^bb0(%x: f32):
    vector.print %x : f32
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @stores(%a: memref<8xf32>, %b: memref<f32>) {
  // expected-remark @below {{its body has 'memref.store', which works on a whole tensor or memref}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : memref<8xf32>) {
  ^bb0(%x: f32):
    memref.store %x, %b[] : memref<f32>
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @gathers_its_output(%a: memref<8xf32>, %i: index) {
  // expected-remark @below {{its output may overlap an input}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : memref<8xf32>) {
  ^bb0(%x: f32):
    %y = memref.load %a[%i] : memref<8xf32>
    linalg.yield %y : f32
  }
  return
}

// -----

func.func @pack(%a: tensor<8x8xf32>, %b: tensor<2x8x4xf32>) {
  // expected-remark @below {{'linalg.pack' is not tiled: it is not a structured op}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<8x8xf32> -> tensor<2x8x4xf32>
  return
}

// -----

func.func @integer_softmax(%a: memref<8xi32>, %b: memref<8xi32>) {
  // expected-remark @below {{its input and output are not floats of one type}}
  linalg.softmax dimension(0) ins(%a : memref<8xi32>) outs(%b : memref<8xi32>)
  return
}
