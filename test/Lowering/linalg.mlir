// RUN: tilecast-opt %s --split-input-file --tilecast-lower-to-nvvm > %t
// RUN: FileCheck %s < %t
// RUN: mlir-translate %t --split-input-file --allow-unregistered-dialect --mlir-to-llvmir -o /dev/null

// RUN: mlir-opt --load-dialect-plugin=%plugin --load-pass-plugin=%plugin %s --split-input-file \
// RUN:   --pass-pipeline='builtin.module(tilecast-lower-to-nvvm)' | diff - %t

// CHECK-LABEL: llvm.func @dynamic_sizes
// CHECK: gpu.launch_func
// CHECK: gpu.binary {{.*}} .entry dynamic_sizes_kernel
func.func @dynamic_sizes(%a: memref<?x?xi32>, %x: memref<?xi32>, %y: memref<?xi32>) {
  linalg.matvec ins(%a, %x : memref<?x?xi32>, memref<?xi32>) outs(%y : memref<?xi32>)
  return
}

// -----

// The result and a copy of the constant are where the GPU reaches them, and
// only the first call makes the copy.
// CHECK: llvm.func @get_{{.*}}constant
// CHECK: llvm.cond_br
// CHECK: llvm.call @mgpuMemAlloc
// CHECK-LABEL: llvm.func @tensors
// CHECK-NOT: @malloc
// CHECK: llvm.call @mgpuMemAlloc
// CHECK-NOT: @malloc
// CHECK: llvm.return
func.func @tensors(%a: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %bias = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %empty = tensor.empty() : tensor<2x2xi32>
  %sum = linalg.add ins(%a, %bias : tensor<2x2xi32>, tensor<2x2xi32>) outs(%empty : tensor<2x2xi32>) -> tensor<2x2xi32>
  %result = linalg.transpose ins(%sum : tensor<2x2xi32>) outs(%empty : tensor<2x2xi32>) permutation = [1, 0]
  return %result : tensor<2x2xi32>
}

// -----

// CHECK-LABEL: llvm.func @launch_with_affine_loop
// CHECK: gpu.launch_func
// The loop's bound is not an argument: there are only the memref's five fields.
// CHECK: gpu.binary {{.*}}kernel_param_4\0A)
func.func @launch_with_affine_loop(%y: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    affine.for %i = 0 to %c8 {
      affine.store %i, %y[%i] : memref<8xindex>
    }
    gpu.terminator
  }
  return
}

// -----

// A matmul is tiled.
// CHECK-LABEL: llvm.func @matmul
// CHECK: gpu.launch_func {{.*}} dynamic_shared_memory_size
// CHECK-NOT: gpu.launch_func
// CHECK: gpu.binary {{.*}}ld.shared
func.func @matmul(%a: tensor<256x64xf32>, %b: tensor<64x256xf32>) -> tensor<256x256xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<256x256xf32>
  %c = linalg.fill ins(%zero : f32) outs(%empty : tensor<256x256xf32>) -> tensor<256x256xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<256x64xf32>, tensor<64x256xf32>) outs(%c : tensor<256x256xf32>) -> tensor<256x256xf32>
  return %0 : tensor<256x256xf32>
}

// -----

// So are the fill and the copy that a pad becomes: they store vectors.
// CHECK-LABEL: llvm.func @pad
// CHECK-COUNT-2: gpu.binary {{.*}}st.global.v
func.func @pad(%x: tensor<1024x1024xf32>) -> tensor<1026x1024xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1024x1024xf32> to tensor<1026x1024xf32>
  return %0 : tensor<1026x1024xf32>
}

// -----

// A result is never an argument's buffer.
// CHECK-LABEL: llvm.func @identity
// CHECK: llvm.call @mgpuMemAlloc
// CHECK: gpu.launch_func
func.func @identity(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// -----

// CHECK-LABEL: llvm.func @"3d.jit-13"
// CHECK: gpu.launch_func {{.*}}::@_3d_jit_13_kernel
// CHECK: gpu.binary {{.*}} .entry _3d_jit_13_kernel(
func.func @"3d.jit-13"(%x: f32, %y: memref<8xf32>) {
  linalg.fill ins(%x : f32) outs(%y : memref<8xf32>)
  return
}
