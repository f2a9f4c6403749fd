// RUN: tilecast-opt %s --tilecast-lower-to-nvvm | FileCheck %s
// RUN: tilecast-opt %s --tilecast-lower-to-rocdl | FileCheck %s

// CHECK-LABEL: llvm.func @in_a_kernel
// CHECK: gpu.launch_func
func.func @in_a_kernel(%x: memref<?xi32>, %y: memref<64xi32>, %product: memref<i32>) {
  %one = arith.constant 1 : i32
  scf.forall (%i) = (0) to (64) step (4) {
    %bases = vector.transfer_read %x[%i], %one : memref<?xi32>, vector<4xi32>
    %powers = math.ipowi %bases, %bases : vector<4xi32>
    vector.transfer_write %powers, %y[%i] : vector<4xi32>, memref<64xi32>
    %first = vector.extract %powers[0] : i32 from vector<4xi32>
    %old = memref.atomic_rmw muli %first, %product[] : (i32, memref<i32>) -> i32
  }
  return
}

// CHECK-LABEL: llvm.func @repack
// CHECK: gpu.launch_func
func.func @repack(%x: tensor<2x2x4x8xf32>, %zero: f32) -> tensor<3x4x3x4xf32> {
  %flat = tensor.empty() : tensor<8x16xf32>
  %0 = linalg.unpack %x inner_dims_pos = [0, 1] inner_tiles = [4, 8] into %flat : tensor<2x2x4x8xf32> -> tensor<8x16xf32>
  %tiled = tensor.empty() : tensor<3x4x3x4xf32>
  %1 = linalg.pack %0 padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [3, 4] into %tiled
      : tensor<8x16xf32> -> tensor<3x4x3x4xf32>
  return %1 : tensor<3x4x3x4xf32>
}
