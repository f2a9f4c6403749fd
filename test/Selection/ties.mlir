// Mirrored tiles of a square problem can cost the same. Neither the order of a
// list, nor threads, nor the run decides between them.
// RUN: tilecast-opt %s --tilecast-select-tiles='only=block=[32,96,*]|[96,32,*]|[64,64,*]' -o %t
// RUN: tilecast-opt %s --tilecast-select-tiles='only=block=[64,64,*];block=[96,32,*];block=[32,96,*]' | diff - %t
// RUN: tilecast-opt %s --tilecast-select-tiles='only=block=[96,32,*]|[64,64,*]|[32,96,*]' --mlir-disable-threading | diff - %t
// RUN: FileCheck %s <%t

// For dense elementwise ops only the product of a tile's sizes counts, so these
// two tie exactly, and the lesser wins.
// RUN: tilecast select %s --only='block=[2,128]|[1,256],thread=[1,1],vector=1' --explain | FileCheck %s --check-prefix=TIE
// TIE: @scale
// TIE: 1 1x256
// TIE: 2 2x128
// TIE: #2 loses, it is as fast, and the lesser configuration wins

!m = memref<960x960xf32>

// CHECK: linalg.matmul {tilecast.config = [[CONFIG:#[^>]*>]]
func.func @one(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// CHECK: linalg.matmul {tilecast.config = [[CONFIG]]
func.func @other(%c: !m, %b: !m, %a: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

func.func @scale(%a: !m, %b: !m) {
  linalg.mul ins(%a, %b : !m, !m) outs(%b : !m)
  return
}
