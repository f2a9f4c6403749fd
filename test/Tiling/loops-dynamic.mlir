// One kernel is right for every size from 1 up.
// RUN: tilecast check %s --format=json --dynamic-size=1 | FileCheck %s
// RUN: tilecast check %s --format=json --dynamic-size=64 | FileCheck %s
// RUN: tilecast check %s --format=json --dynamic-size=131 | FileCheck %s

// CHECK-COUNT-4: "status":"passed"
// CHECK-NOT: "status"

!view = memref<?x?xf32, strided<[?, ?], offset: ?>>

func.func @broadcast(%a: memref<?xf32>, %b: !view) {
  linalg.broadcast ins(%a : memref<?xf32>) outs(%b : !view) dimensions = [0]
  return
}

func.func @transpose(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  linalg.transpose ins(%a : memref<?x?xf32>) outs(%b : memref<?x?xf32>) permutation = [1, 0]
      {tilecast.config = #tilecast.config<block = [32, 32], thread = [4, 1], stages = 1>}
  return
}

// Some parts may have no elements.
func.func @split_sum(%a: memref<?x?xf32>, %b: memref<?xf32>) {
  linalg.reduce {arith.addf} ins(%a : memref<?x?xf32>) outs(%b : memref<?xf32>) dimensions = [0]
      {tilecast.config = #tilecast.config<block = [8, 32], thread = [2, 1], split = 5>}
  return
}

func.func @softmax(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  linalg.softmax dimension(1) ins(%a : memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  return
}
