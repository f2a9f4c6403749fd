// Upstream's pipeline fails on each of these, or leaves it half lowered.

// RUN: tilecast-opt %s --split-input-file --tilecast-lower-to-nvvm | FileCheck %s

// CHECK-LABEL: llvm.func @synchronous_memory
// CHECK: @mgpuMemAlloc
// CHECK: @mgpuMemcpy
// CHECK-NEXT: @mgpuStreamSynchronize
// CHECK: @mgpuMemFree
func.func @synchronous_memory(%host: memref<8xf32>) {
  %device = gpu.alloc() : memref<8xf32>
  gpu.memcpy %device, %host : memref<8xf32>, memref<8xf32>
  gpu.memcpy %host, %device : memref<8xf32>, memref<8xf32>
  gpu.dealloc %device : memref<8xf32>
  return
}

// -----

// CHECK-LABEL: gpu.binary @vectors
// CHECK-COUNT-12: fma.rn.f32
gpu.module @vectors {
  gpu.func @k(%a: memref<2x3xf32>, %b: memref<2x3xf32>, %y: memref<2xf32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %0 = vector.transfer_read %a[%c0, %c0], %zero {in_bounds = [true, true]} : memref<2x3xf32>, vector<2x3xf32>
    %1 = vector.transfer_read %b[%c0, %c0], %zero {in_bounds = [true, true]} : memref<2x3xf32>, vector<2x3xf32>
    %2 = vector.transpose %1, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
    %old = vector.load %y[%c0] : memref<2xf32>, vector<2xf32>
    %start = vector.broadcast %old : vector<2xf32> to vector<2x2xf32>
    %3 = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                          iterator_types = ["parallel", "parallel", "reduction"]}
        %0, %2, %start : vector<2x3xf32>, vector<3x2xf32> into vector<2x2xf32>
    %4 = vector.multi_reduction <add>, %3, %old [1] : vector<2x2xf32> to vector<2xf32>
    %mask = vector.create_mask %n : vector<2xi1>
    vector.maskedstore %y[%c0], %mask, %4 : memref<2xf32>, vector<2xi1>, vector<2xf32>
    gpu.return
  }
}
