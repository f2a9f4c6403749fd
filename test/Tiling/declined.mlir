// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-select-tiles \
// RUN:   --tilecast-apply-tiles | FileCheck %s --implicit-check-not=tilecast.config \
// RUN:   --implicit-check-not=gpu.dynamic_shared_memory

// CHECK: linalg.matmul

func.func @half(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-remark @below {{'linalg.matmul' is not tiled: only memrefs and tensors of f32 are supported}}
  linalg.matmul ins(%a, %b : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @dynamic(%a: memref<?x64xf32>, %b: memref<64x64xf32>, %c: memref<?x64xf32>) {
  // expected-remark @below {{its sizes are dynamic}}
  linalg.matmul ins(%a, %b : memref<?x64xf32>, memref<64x64xf32>) outs(%c : memref<?x64xf32>)
  return
}

// -----

func.func @empty(%a: memref<64x0xf32>, %b: memref<0x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{it has no iterations}}
  linalg.matmul ins(%a, %b : memref<64x0xf32>, memref<0x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @dynamic_offset(%a: memref<64x64xf32, strided<[64, 1], offset: ?>>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{an operand's strides and offset are not static and non-negative}}
  linalg.matmul ins(%a, %b : memref<64x64xf32, strided<[64, 1], offset: ?>>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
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
  // expected-remark @below {{an operand is too large for 64-bit addresses}}
  linalg.matmul ins(%a, %b : memref<4000000000x4000000000xf32>, memref<4000000000x4000000000xf32>) outs(%c : memref<4000000000x4000000000xf32>)
  return
}

// -----

func.func @too_many_blocks(%a: memref<100000000x100000000xf32>, %b: memref<100000000x100000000xf32>, %c: memref<100000000x100000000xf32>) {
  // expected-remark @below {{no tile fits h100}}
  linalg.matmul ins(%a, %b : memref<100000000x100000000xf32>, memref<100000000x100000000xf32>) outs(%c : memref<100000000x100000000xf32>)
  return
}

// -----

func.func @broadcast(%a: memref<64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{its indexing maps do more than transpose an input}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (k, n)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @rows_overlap(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32, strided<[63, 1]>>) {
  // expected-remark @below {{elements of its output share an address}}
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

func.func @other_body(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @below {{its body is not a multiply and an add}}
  "linalg.matmul"(%a, %b, %c) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %x, %y : f32
    %negated = arith.negf %product : f32
    %next = arith.addf %sum, %negated : f32
    linalg.yield %next : f32
  }) : (memref<64x64xf32>, memref<64x64xf32>, memref<64x64xf32>) -> ()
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

func.func @other_ops(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %x: f32) {
  // expected-remark @below {{'linalg.copy' is not tiled: only linalg.matmul is supported}}
  linalg.copy ins(%a : memref<64x64xf32>) outs(%b : memref<64x64xf32>)
  // expected-remark @below {{'affine.for' is not tiled}}
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      affine.store %x, %a[%i, %j] : memref<64x64xf32>
    }
  }
  return
}
