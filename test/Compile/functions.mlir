// RUN: tilecast compile %s --emit=bundle -o %t
// RUN: grep '"case":' %t | FileCheck %s
// RUN: tilecast compile %s --emit=bundle | diff - %t
// RUN: tilecast-run --list %t | count 6

// References, and only they, accumulate in f64.
// RUN: grep '\.entry product_kernel.*\.rn\.f64' %t | count 1
// RUN: grep '\.entry same_problem_kernel' %t | not grep f64

// The output is poisoned, because it is overwritten.
// CHECK:      {"buffers":[{"elements":2560,"fill":{{[^}]*}}},"type":"f32"},{"elements":3072,"fill":{{[^}]*}}},"type":"f32"},{"elements":1920,"type":"f32"}],
// CHECK-SAME: "function":"product"
// CHECK-SAME: "problem":"40x48x64","rank":3
// CHECK-SAME: "checks":[{"buffer":0,{{.*}}{"buffer":1,{{.*}}{"buffer":2,"reference_buffer":2,"tolerance":7.68{{[0-9]*}}e-06}]
// CHECK-SAME: "reference":{{.*}}"module":"[[REFERENCE:[0-9a-f]+]]"
// CHECK-SAME: "matmul":{"a":0,"accumulate":false,"b":1,"c":2,"k":64,"m":40,"n":48,"transpose_a":false,"transpose_b":false}
func.func @product(%a: memref<40x64xf32>, %b: memref<64x48xf32>, %c: memref<40x48xf32>)
    attributes {problem = "40x48x64", rank = 3} {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<40x48xf32>)
  linalg.matmul ins(%a, %b : memref<40x64xf32>, memref<64x48xf32>) outs(%c : memref<40x48xf32>)
  return
}

// CHECK-NEXT: "config":"#tilecast.config<version = 1, block = [32, 32, 8], thread = [4, 4, 8]>"
// CHECK-SAME: "function":"same_problem"
// CHECK-SAME: "reference":{{.*}}"module":"[[REFERENCE]]"
func.func @same_problem(%a: memref<40x64xf32>, %b: memref<64x48xf32>, %c: memref<40x48xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<40x48xf32>)
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32, 8], thread = [4, 4, 8]>}
      ins(%a, %b : memref<40x64xf32>, memref<64x48xf32>) outs(%c : memref<40x48xf32>)
  return
}

// Only the result of a function on tensors is checked.
// CHECK-NEXT: {"elements":1920,"fill":
// CHECK-SAME: "function":"accumulates_transposed"
// CHECK-SAME: "checks":[{"buffer":{{[23]}},"reference_buffer":2,{{[^}]*}}}]
// CHECK-SAME: "accumulate":true,{{.*}}"transpose_a":false,"transpose_b":true}
func.func @accumulates_transposed(%a: tensor<40x64xf32>, %b: tensor<48x64xf32>, %c: tensor<40x48xf32>) -> tensor<40x48xf32> {
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<40x64xf32>, tensor<48x64xf32>) outs(%c : tensor<40x48xf32>) -> tensor<40x48xf32>
  return %0 : tensor<40x48xf32>
}

// CHECK-NEXT: {"elements":32,"type":"i32"}],
// CHECK-SAME: "function":"workspace_and_view","launches":[{
// CHECK-SAME: {"offset":18,"shape":[4,8],"strides":[16,1]}
// CHECK-SAME: "kernel":"workspace_and_view_kernel"}
// CHECK-SAME: "kernel":"workspace_and_view_kernel_0"}]
// CHECK-NOT:  "matmul"
func.func @workspace_and_view(%x: memref<8x16xi32>, %y: memref<8x4xi32>) {
  %part = memref.subview %x[1, 2] [4, 8] [1, 1] : memref<8x16xi32> to memref<4x8xi32, strided<[16, 1], offset: 18>>
  %workspace = memref.alloc() : memref<4x8xi32>
  memref.copy %part, %workspace : memref<4x8xi32, strided<[16, 1], offset: 18>> to memref<4x8xi32>
  linalg.transpose ins(%workspace : memref<4x8xi32>) outs(%y : memref<8x4xi32>) permutation = [1, 0]
  memref.dealloc %workspace : memref<4x8xi32>
  return
}

// CHECK: "type":"f16","values":[0.5,-2]}
// CHECK-SAME: "function":"constant"
func.func @constant(%x: tensor<2xf16>) -> tensor<2xf16> {
  %scales = arith.constant dense<[0.5, -2.0]> : tensor<2xf16>
  %0 = linalg.mul ins(%x, %scales : tensor<2xf16>, tensor<2xf16>) outs(%x : tensor<2xf16>) -> tensor<2xf16>
  return %0 : tensor<2xf16>
}

// A function without linalg ops is only timed.
// CHECK-NEXT: "case":{"args":[{"shape":[96]}],"block":[32,1,1],"dynamic_shared_bytes":0,"function":"own_launch","grid":[3,1,1],"kernel":"own_launch_kernel"}
// CHECK-NOT:  "reference"
func.func @own_launch(%y: memref<96xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %y, %c0 : memref<96xindex>
  %blocks = arith.ceildivui %n, %c32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    memref.store %i, %y[%i] : memref<96xindex>
    gpu.terminator
  }
  return
}
