// Which kernels of a program are tuned.

// RUN: rm -f %t.log
// RUN: %tune %s --tuning-log=%t.log --budget=1 --sizes=100,4096 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=SKIP < %t.err
// RUN: FileCheck %s --check-prefix=SOURCE < %t.log
// RUN: tilecast select %s --tuning-log=%t.log | FileCheck %s --check-prefix=SELECT

// A fused group is one kernel, and a key is tuned once.
// CHECK:     @layers: linalg.matmul 48x64x64: 1 of
// CHECK-NOT: @layers
// SOURCE:    linalg.fill{{.*}}linalg.matmul{{.*}}group = 0{{.*}}linalg.add
// SELECT-COUNT-2: #1 is the tuning log's winner
!x = tensor<48x64xf32>
func.func @layers(%x: !x, %w: tensor<64x64xf32>, %bias: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !x
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !x) -> !x
  %0 = linalg.matmul ins(%x, %w : !x, tensor<64x64xf32>) outs(%zeros : !x) -> !x
  %1 = linalg.add ins(%0, %bias : !x, !x) outs(%empty : !x) -> !x
  %2 = linalg.matmul ins(%1, %w : !x, tensor<64x64xf32>) outs(%zeros : !x) -> !x
  %3 = linalg.add ins(%2, %bias : !x, !x) outs(%empty : !x) -> !x
  return %3 : !x
}

// CHECK: @rows: linalg.reduce 100x256: 1 of
// CHECK: @rows: linalg.reduce 4096x256: 1 of
func.func @rows(%x: tensor<?x256xf32>, %n: index) -> tensor<?xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%n) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<?x256xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  return %sums : tensor<?xf32>
}

// CHECK:     @padded: linalg.copy 8x100: 1 of
// CHECK-NOT: @
// SKIP-DAG: remark: 'linalg.copy' is not tuned at 8x4096: these sizes do not fit the strides of memref<8x?xf32, strided<[128, 1]>>
func.func @padded(%x: memref<8x?xf32>, %y: memref<8x?xf32, strided<[128, 1]>>) {
  linalg.copy ins(%x : memref<8x?xf32>) outs(%y : memref<8x?xf32, strided<[128, 1]>>)
  return
}

// SKIP-DAG: remark: 'linalg.copy' is not tuned: no given sizes have one for each of its dynamic loops
func.func @two_dynamic(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  linalg.copy ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>)
  return
}

// SKIP-DAG: remark: 'linalg.copy' is not tuned: it has a configuration
func.func @given(%x: memref<64xf32>, %y: memref<64xf32>) {
  linalg.copy {tilecast.config = #tilecast.config<version = 1, block = [64]>}
    ins(%x : memref<64xf32>) outs(%y : memref<64xf32>)
  return
}

// SKIP-DAG: remark: 'linalg.copy' is not tuned: elements of type i3 are not supported
func.func @declined(%x: memref<64xi3>, %y: memref<64xi3>) {
  linalg.copy ins(%x : memref<64xi3>) outs(%y : memref<64xi3>)
  return
}

// SKIP-DAG: remark: 'linalg.fill' is not tuned at 64: a bundle cannot choose a value for an argument of type index
func.func @index(%value: index, %y: memref<64xindex>) {
  linalg.fill ins(%value : index) outs(%y : memref<64xindex>)
  return
}

// SKIP-DAG: remark: 'linalg.generic' is not tuned at 100: it has no reference to check it against
#same = affine_map<(i) -> (i)>
func.func @identity(%x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<?xf64>) outs(%y : tensor<?xf64>) {
  ^body(%a: f64, %b: f64):
    linalg.yield %a : f64
  } -> tensor<?xf64>
  return %0 : tensor<?xf64>
}

// SKIP-DAG: remark: 'linalg.map' is not tuned at 100: nothing tells the size of an operand
func.func @gather(%table: tensor<?xf32>, %at: tensor<?xindex>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.map ins(%at : tensor<?xindex>) outs(%y : tensor<?xf32>) (%i: index, %old: f32) {
    %value = tensor.extract %table[%i] : tensor<?xf32>
    linalg.yield %value : f32
  }
  return %0 : tensor<?xf32>
}

// SKIP-DAG: remark: 'affine.for' is not tuned: a loop nest has no reference
func.func @nest(%value: f32, %y: memref<4096xf32>) {
  affine.for %i = 0 to 4096 {
    affine.store %value, %y[%i] : memref<4096xf32>
  }
  return
}

// RUN: echo | %tune - --tuning-log=%t.log | FileCheck %s --check-prefix=NONE
// NONE: There is no kernel to tune.
