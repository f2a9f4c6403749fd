// What a body may hold, and how ops with unusual maps are understood.
// RUN: tilecast check %s --format=json | FileCheck %s
// CHECK-COUNT-8: "status":"passed"
// CHECK-NOT: "status"

// Each dynamic size may be 0: there is then no launch, or nothing to add up.
// RUN: tilecast check %s --function=dynamic --args=0x5,5x7,0x7
// RUN: tilecast check %s --function=dynamic --args=6x0,0x7,6x7

#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!t = tensor<9x21xf32>

// The read is out of bounds wherever it is not taken.
func.func @concatenate(%a: tensor<4x21xf32>, %b: tensor<5x21xf32>) -> !t {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty() : !t
  %r = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}
      outs(%empty : !t) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %rows = tensor.dim %a, %c0 : tensor<4x21xf32>
    %isFirst = arith.cmpi ult, %i, %rows : index
    %x = scf.if %isFirst -> f32 {
      %y = tensor.extract %a[%i, %j] : tensor<4x21xf32>
      scf.yield %y : f32
    } else {
      %k = arith.subi %i, %rows : index
      %y = tensor.extract %b[%k, %j] : tensor<5x21xf32>
      scf.yield %y : f32
    }
    linalg.yield %x : f32
  } -> !t
  return %r : !t
}

func.func @gather(%table: memref<4xf32>, %indices: memref<9x21xindex>, %out: memref<9x21xf32>) {
  linalg.map ins(%indices : memref<9x21xindex>) outs(%out : memref<9x21xf32>) (%i: index, %unused: f32) {
    %x = memref.load %table[%i] : memref<4xf32>
    linalg.yield %x : f32
  }
  return
}

func.func @op_with_two_results(%a: tensor<70xi32>) -> (tensor<70xi32>, tensor<70xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%a, %a : tensor<70xi32>, tensor<70xi32>) {
  ^bb0(%x: i32, %y: i32):
    %low, %high = arith.mulsi_extended %x, %y : i32
    linalg.yield %high, %low : i32, i32
  } -> (tensor<70xi32>, tensor<70xi32>)
  return %r#0, %r#1 : tensor<70xi32>, tensor<70xi32>
}

// The order of this reduction matters.
func.func @alternating(%a: tensor<9x21xi32>, %start: tensor<9xi32>) -> tensor<9xi32> {
  %r = linalg.reduce ins(%a : tensor<9x21xi32>) outs(%start : tensor<9xi32>) dimensions = [1]
      (%x: i32, %soFar: i32) {
    %next = arith.subi %x, %soFar : i32
    linalg.yield %next : i32
  }
  return %r : tensor<9xi32>
}

// No output follows j, so it is a reduction in which the last write wins.
func.func @mislabelled(%a: !t, %out: tensor<9xf32>) -> tensor<9xf32> {
  %r = linalg.generic {indexing_maps = [#same, #row], iterator_types = ["parallel", "parallel"]}
      ins(%a : !t) outs(%out : tensor<9xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}

func.func @diagonal(%a: memref<9xf32>, %b: memref<9x9xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
                  iterator_types = ["parallel"]}
      ins(%a : memref<9xf32>) outs(%b : memref<9x9xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }
  return
}

func.func @no_loops(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %r = linalg.mul ins(%a, %b : tensor<f32>, tensor<f32>) outs(%a : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

!d = tensor<?x?xf32>
func.func @dynamic(%a: !d, %b: !d, %c: !d) -> !d {
  %product = linalg.matmul ins(%a, %b : !d, !d) outs(%c : !d) -> !d
  %r = linalg.negf ins(%product : !d) outs(%product : !d) -> !d
  return %r : !d
}
