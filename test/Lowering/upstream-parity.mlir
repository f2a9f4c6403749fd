// The time models are fitted on the code that upstream gives these kernels.

// RUN: tilecast-opt %s --tilecast-lower-to-nvvm | grep -o 'assembly = .*' > %t.ours
// RUN: tilecast-opt %s --gpu-lower-to-nvvm-pipeline='cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa opt-level=3' \
// RUN:   | grep -o 'assembly = .*' > %t.upstream
// RUN: diff %t.ours %t.upstream

// RUN: tilecast-opt %s --tilecast-lower-to-nvvm | FileCheck %s --implicit-check-not=TimeInMs
// CHECK: gpu.binary @kernels
// CHECK-SAME: #nvvm.target<O = 3, chip = "sm_90", features = "+ptx80">
// CHECK-SAME: .entry reverse_sums
// CHECK-SAME: ld.global.v4

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reverse_sums(%n: index, %x: memref<?xf32>, %y: memref<?xf32>)
        workgroup(%tile: memref<64xf32, #gpu.address_space<workgroup>>) kernel {
      %c4 = arith.constant 4 : index
      %c63 = arith.constant 63 : index
      %c256 = arith.constant 256 : index
      %zero = arith.constant 0.0 : f32
      %t = gpu.thread_id x
      %first = arith.muli %t, %c4 : index
      %sum = scf.for %i = %first to %n step %c256 iter_args(%s = %zero) -> f32 {
        %v = vector.load %x[%i] {alignment = 16} : memref<?xf32>, vector<4xf32>
        %next = vector.reduction <add>, %v, %s : vector<4xf32> into f32
        scf.yield %next : f32
      }
      memref.store %sum, %tile[%t] : memref<64xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %other = arith.subi %c63, %t : index
      %r = memref.load %tile[%other] : memref<64xf32, #gpu.address_space<workgroup>>
      memref.store %r, %y[%t] : memref<?xf32>
      gpu.return
    }
  }
}
