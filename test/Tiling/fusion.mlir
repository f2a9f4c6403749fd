// RUN: tilecast-opt %s --tilecast-select-tiles -o %t
// RUN: FileCheck %s <%t
// RUN: tilecast-opt %t --tilecast-select-tiles | diff - %t
// RUN: tilecast-opt %t --tilecast-apply-tiles | FileCheck %s --check-prefix=APPLY --implicit-check-not=linalg.
// RUN: tilecast check %s --format=json | FileCheck %s --check-prefix=RESULT
// RESULT-COUNT-9: "status":"passed"
// RESULT-NOT: "status"

!t = tensor<48x48xf32>
!row = tensor<48xf32>
!m = memref<48x48xf32>

// CHECK-LABEL: @bias_and_relu
// CHECK-NOT: tilecast.config
// CHECK: linalg.matmul {{.*}}block = {{.*}}group = 0>
// CHECK: linalg.broadcast {{.*}}<version = 1, group = 0>
// CHECK: linalg.add {{.*}}<version = 1, group = 0>
// CHECK: linalg.max {{.*}}<version = 1, group = 0>
// APPLY-LABEL: @bias_and_relu
// APPLY: gpu.launch
// APPLY-NOT: gpu.launch
func.func @bias_and_relu(%a: !t, %b: !t, %bias: !row) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %product = linalg.matmul ins(%a, %b : !t, !t) outs(%zeros : !t) -> !t
  %biases = linalg.broadcast ins(%bias : !row) outs(%empty : !t) dimensions = [0]
  %sum = linalg.add ins(%product, %biases : !t, !t) outs(%empty : !t) -> !t
  %relu = linalg.max ins(%sum, %zeros : !t, !t) outs(%empty : !t) -> !t
  return %relu : !t
}

// A value that is needed later is a second output of the kernel.
// APPLY-LABEL: @escapes
// APPLY-COUNT-2: memref.alloc() {alignment
// APPLY: gpu.launch
// APPLY-NOT: gpu.launch
func.func @escapes(%a: !t, %b: !t, %c: !t) -> (!t, !t) {
  %product = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %negated = linalg.negf ins(%product : !t) outs(%c : !t) -> !t
  return %product, %negated : !t, !t
}

// One that is needed sooner keeps the consumer out.
// CHECK-LABEL: @needed_in_between
// CHECK-NOT: group
// APPLY-LABEL: @needed_in_between
func.func @needed_in_between(%a: !t, %b: !t, %c: !t, %i: index) -> !t {
  %product = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %x = tensor.extract %product[%i, %i] : !t
  %scaled = linalg.map ins(%product : !t) outs(%c : !t) (%y: f32, %unused: f32) {
    %z = arith.mulf %x, %y : f32
    linalg.yield %z : f32
  }
  return %scaled : !t
}

// An element of the product is not where its mirror image is computed.
// CHECK-LABEL: @symmetrized
// CHECK: linalg.matmul
// CHECK: linalg.add {{.*}}block =
func.func @symmetrized(%a: !t, %b: !t, %c: !t) -> !t {
  %product = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %mirror = linalg.transpose ins(%product : !t) outs(%c : !t) permutation = [1, 0]
  %sum = linalg.add ins(%product, %mirror : !t, !t) outs(%c : !t) -> !t
  return %sum : !t
}

// CHECK-LABEL: @sum_of_exponentials
// CHECK: linalg.exp {{.*}}<version = 1, group = 0>
// CHECK: linalg.reduce {{.*}}block = {{.*}}group = 0>
func.func @sum_of_exponentials(%a: tensor<48x37xf32>, %sums: !row) -> !row {
  %powers = linalg.exp ins(%a : tensor<48x37xf32>) outs(%a : tensor<48x37xf32>) -> tensor<48x37xf32>
  %r = linalg.reduce { arith.addf } ins(%powers : tensor<48x37xf32>) outs(%sums : !row) dimensions = [1]
  return %r : !row
}

// CHECK-LABEL: @in_place
// CHECK: linalg.matmul {{.*}}block = {{.*}}group = 0>
// CHECK: linalg.add {{.*}}<version = 1, group = 0>
// APPLY-LABEL: @in_place
// APPLY: gpu.launch
// APPLY-NOT: gpu.launch
func.func @in_place(%a: !m, %b: !m, %c: !m, %d: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  linalg.add ins(%c, %d : !m, !m) outs(%c : !m)
  return
}

// Other blocks still read the operand that the consumer overwrites.
// CHECK-LABEL: @overwrites_a_factor
// CHECK-NOT: group
// APPLY-LABEL: @overwrites_a_factor
func.func @overwrites_a_factor(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  linalg.negf ins(%c : !m) outs(%a : !m)
  return
}

// CHECK-LABEL: @seen_in_between
// CHECK-NOT: group
func.func @seen_in_between(%a: !m, %b: !m, %copy: !m) {
  linalg.exp ins(%a : !m) outs(%b : !m)
  memref.copy %b, %copy : !m to !m
  linalg.negf ins(%b : !m) outs(%b : !m)
  return
}

// Groups written by hand are kept, and their numbers are not used again.
// CHECK-LABEL: @by_hand
// CHECK: linalg.exp {{.*}}<version = 1, group = 0>
// CHECK: linalg.negf {{.*}}<version = 1, block = [1, 128], group = 0>
// CHECK: linalg.abs {{.*}}<version = 1, group = 1>
func.func @by_hand(%a: !t) -> !t {
  %b = linalg.exp {tilecast.config = #tilecast.config<group = 0>} ins(%a : !t) outs(%a : !t) -> !t
  %c = linalg.negf {tilecast.config = #tilecast.config<block = [1, 128], group = 0>}
      ins(%b : !t) outs(%a : !t) -> !t
  %d = linalg.abs ins(%c : !t) outs(%a : !t) -> !t
  %e = linalg.sqrt ins(%d : !t) outs(%a : !t) -> !t
  return %e : !t
}

// Each of 32 blocks along a row would compute the same powers again.
// CHECK-LABEL: @does_not_pay
// CHECK-NOT: group
!big = tensor<4096x4096xf32>
func.func private @does_not_pay(%a: !big, %b: !big, %c: !big) -> !big {
  %powers = linalg.powf ins(%a, %c : !big, !big) outs(%a : !big) -> !big
  %r = linalg.matmul ins(%powers, %b : !big, !big) outs(%c : !big) -> !big
  return %r : !big
}
