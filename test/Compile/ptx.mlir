// RUN: tilecast compile %s --target=a100 --kernels-output=%t.mlir | FileCheck %s --implicit-check-not=.version
// RUN: tilecast-opt %t.mlir | FileCheck %s --check-prefix=KERNELS

// All kernels go into one module, under distinct names.
// CHECK: .version 8.0
// CHECK-NEXT: .target sm_80
// CHECK-DAG: .entry two_ops_kernel(
// CHECK-DAG: .entry two_ops_kernel_0(
// CHECK-DAG: .entry first(
// CHECK-DAG: .entry second(
// CHECK-DAG: , 11;
// CHECK-DAG: , 22;

// KERNELS: gpu.func @two_ops_kernel(
// KERNELS: gpu.func @two_ops_kernel_0(

func.func @two_ops(%x: memref<8xi32>, %y: memref<8xi32>, %z: memref<5xi32>) {
  linalg.add ins(%x, %x : memref<8xi32>, memref<8xi32>) outs(%y : memref<8xi32>)
  linalg.mul ins(%z, %z : memref<5xi32>, memref<5xi32>) outs(%z : memref<5xi32>)
  return
}

gpu.module @a {
  func.func @helper() -> i32 {
    %c = arith.constant 11 : i32
    return %c : i32
  }
  gpu.func @first(%y: memref<i32>) kernel {
    %v = func.call @helper() : () -> i32
    memref.store %v, %y[] : memref<i32>
    gpu.return
  }
}

gpu.module @b {
  func.func @helper() -> i32 {
    %c = arith.constant 22 : i32
    return %c : i32
  }
  gpu.func @second(%y: memref<i32>) kernel {
    %v = func.call @helper() : () -> i32
    memref.store %v, %y[] : memref<i32>
    gpu.return
  }
}

// RUN: echo | not tilecast compile - 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: found no linalg op and no kernel
// RUN: not tilecast compile %s --launches=%s 2>&1 | FileCheck %s --check-prefix=LAUNCHES
// LAUNCHES: error: --launches needs --emit=bundle
