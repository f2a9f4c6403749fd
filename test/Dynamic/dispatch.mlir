// RUN: tilecast-opt %s | tilecast-opt | FileCheck %s --check-prefix=SYNTAX
// RUN: tilecast-opt %s --tilecast-apply-tiles --cse | FileCheck %s
// RUN: tilecast select %s --format=json | FileCheck %s --check-prefix=JSON

// Every kernel, and the edges between them.
// RUN: echo 0 1 4 5 63 64 65 68 999 1000 1004 | xargs -n1 | xargs -I{} tilecast check %s --function=rows --args=3x{},3
// RUN: echo 0 1 8 9 | xargs -n1 | xargs -I{} tilecast check %s --function=rows --args={}x1001,{}
// RUN: tilecast check %s --function=window

// SYNTAX: <version = 1, block = [1, 256], variants = [
// SYNTAX-SAME: <when = {{\[}}[*, 1 to 64]], multiple = 4, block = [8, 64], thread = [1, 4]>,
// SYNTAX-SAME: <when = {{\[}}[*, 1 to 64], [1 to 8, 1000 to *]], block = [4, 32]>,
// SYNTAX-SAME: <multiple = 4, block = [1, 512], thread = [1, 4], split = 2>]>
// JSON: "variants":[{"block":[8,64],"multiple":4,"thread":[1,4],"when":{{\[\[}}[1,null],[1,64]]]},
#tiles = #tilecast.config<block = [1, 256], variants = [
    <block = [8, 64], thread = [1, 4], when = [[*, 1 to 64]], multiple = 4>,
    <when = [[1 to *, 1 to 64], [1 to 8, 1000 to *]], block = [4, 32]>,
    <multiple = 4, block = [1, 512], thread = [1, 4], split = 2>]>

// The length of a row decides the alignment; the number of rows does not.
// CHECK-LABEL: @rows
// CHECK-DAG: %[[ROWS:.*]] = memref.dim %arg0, %c0
// CHECK-DAG: %[[LENGTH:.*]] = memref.dim %arg0, %c1
// CHECK-NOT: arith.andi %[[ROWS]], %c3
// CHECK: arith.andi %[[LENGTH]], %c3
// CHECK: scf.if
// CHECK:   scf.if
// CHECK:     scf.if
// CHECK:       gpu.launch
// CHECK:         vector.load {{.*}} {alignment = 16
// CHECK:       gpu.terminator
// CHECK:     } else {
// CHECK:       gpu.launch
// CHECK-NOT:     vector.load
// CHECK:       gpu.terminator
func.func @rows(%a: memref<?x?xf32>, %sums: memref<?xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [1]
      {tilecast.config = #tiles}
  return
}

// So do a view's stride and offset.
// CHECK-LABEL: @window
// CHECK: %{{.*}}, %[[OFFSET:.*]], %{{.*}}:2, %[[STRIDES:.*]]:2 = memref.extract_strided_metadata %arg0
// CHECK-DAG: arith.andi %[[OFFSET]], %c3
// CHECK-DAG: arith.andi %[[STRIDES]]#0, %c3
// CHECK: vector.load {{.*}} {alignment = 16
!view = memref<8x64xf32, strided<[?, 1], offset: ?>>
func.func @window(%a: !view, %b: memref<8x64xf32>) {
  linalg.copy {tilecast.config = #tilecast.config<block = [1, 64], variants = [
      <multiple = 4, block = [2, 64], thread = [1, 4]>]>}
      ins(%a : !view) outs(%b : memref<8x64xf32>)
  return
}
