// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-apply-tiles
// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-select-tiles

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @no_tiles(%a: !t) {
  // expected-error @below {{cannot tile 'linalg.exp' as configured: no op of group 7 has tiles}}
  %b = linalg.exp {tilecast.config = #member} ins(%a : !t) outs(%a : !t) -> !t
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @tiles_twice(%a: !t) {
  // expected-error @below {{more than one op of group 7 has tiles}}
  %b = linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t) -> !t
  %c = linalg.abs {tilecast.config = #tiles} ins(%b : !t) outs(%a : !t) -> !t
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @unrelated(%a: !t) {
  // expected-error @below {{'linalg.abs' neither feeds nor follows the op with the tiles}}
  %b = linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t) -> !t
  %c = linalg.abs {tilecast.config = #member} ins(%a : !t) outs(%a : !t) -> !t
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @producer_is_needed(%a: !t) {
  %b = linalg.exp {tilecast.config = #member} ins(%a : !t) outs(%a : !t) -> !t
  // expected-error @below {{'linalg.negf' needs the result of 'linalg.exp' too}}
  %c = linalg.abs {tilecast.config = #tiles} ins(%b : !t) outs(%a : !t) -> !t
  %d = linalg.negf ins(%b : !t) outs(%a : !t) -> !t
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @second_reduction(%a: !t) {
  // expected-error @below {{'linalg.matmul' has a reduction}}
  %b = linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t) -> !t
  %c = linalg.matmul {tilecast.config = #member} ins(%b, %a : !t, !t) outs(%a : !t) -> !t
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @mirror_image(%a: !t) {
  // expected-error @below {{'linalg.add' reads another element of a fused result than the one that is being computed}}
  %b = linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t) -> !t
  %c = linalg.transpose ins(%b : !t) outs(%a : !t) permutation = [1, 0] {tilecast.config = #member}
  %d = linalg.add {tilecast.config = #member} ins(%b, %c : !t, !t) outs(%a : !t) -> !t
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @broadcast(%a: !t, %wide: tensor<8x8x2xf32>) {
  // expected-error @below {{'linalg.broadcast' does not use each element of a fused result once}}
  %b = linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t) -> !t
  %c = linalg.broadcast ins(%b : !t) outs(%wide : tensor<8x8x2xf32>) dimensions = [2] {tilecast.config = #member}
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = memref<8x8xf32>
func.func @memrefs_apart(%a: !t, %b: !t) {
  // expected-error @below {{'memref.copy', between them, may touch memory}}
  linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t)
  memref.copy %a, %b : !t to !t
  linalg.abs {tilecast.config = #member} ins(%a : !t) outs(%a : !t)
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = memref<8x8xf32>
func.func @memref_in_two_orders(%a: !t, %b: !t) {
  // expected-error @below {{a buffer is written in two different orders}}
  linalg.exp {tilecast.config = #tiles} ins(%a : !t) outs(%a : !t)
  linalg.abs {tilecast.config = #member} ins(%a : !t) outs(%b : !t)
  linalg.transpose ins(%a : !t) outs(%b : !t) permutation = [1, 0] {tilecast.config = #member}
  return
}

// -----

#tiles = #tilecast.config<block = [1, 64], group = 7>
#member = #tilecast.config<group = 7>
!t = tensor<8x8xf32>
func.func @tensor_of_a_changing_buffer(%buffer: memref<8x8xf32>, %x: f32, %i: index) {
  %a = bufferization.to_tensor %buffer restrict : memref<8x8xf32> to !t
  %b = linalg.exp {tilecast.config = #member} ins(%a : !t) outs(%a : !t) -> !t
  memref.store %x, %buffer[%i, %i] : memref<8x8xf32>
  // expected-error @below {{'memref.store', between them, may touch memory}}
  %c = linalg.abs {tilecast.config = #tiles} ins(%b : !t) outs(%a : !t) -> !t
  return
}
