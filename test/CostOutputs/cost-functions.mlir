// RUN: tilecast-opt %s --tilecast-emit-cost-functions=metrics=flops,global_load_bytes -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tilecast-opt %t.mlir --tilecast-emit-cost-functions=metrics=flops,global_load_bytes | diff - %t.mlir
// RUN: tilecast-opt %t.mlir --tilecast-strip | not grep tilecast

// An earlier function that nothing calls may change its type. There are 14 metrics.
// RUN: tilecast-opt %t.mlir --tilecast-emit-cost-functions | grep @indirect_cost | grep -o 'i64 {tilecast.name = "[a-z_]*"' | count 14

gpu.module @m {
  gpu.func @indirect(%sizes: memref<2xi32>, %x: f32) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %c1 = arith.constant 1 : index
    %n = memref.load %sizes[%c1] : memref<2xi32>
    scf.for %i = %zero to %n step %one : i32 {
      %0 = arith.addf %x, %x : f32
    }
    gpu.return
  }
}

func.func @host(%a: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %0 = memref.load %a[%bx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// The host cannot read device memory, so it is asked for that value.
// CHECK-LABEL: func.func @indirect_cost(
// CHECK-SAME:    index {tilecast.name = "grid_dim.x"}
// CHECK-SAME:    index {tilecast.name = "block_dim.z"}, %{{.*}}: memref<2xi32>, %{{.*}}: f32,
// CHECK-SAME:    i64 {tilecast.name = "arg0.at4"})
// CHECK-SAME:    -> (i64 {tilecast.name = "flops"}, i64 {tilecast.name = "global_load_bytes"})
// CHECK-SAME:    attributes {tilecast.cost_of = "indirect"}
// CHECK-NOT:     memref.load

// A launch's function takes the arguments of the function around it.
// CHECK-LABEL: func.func @host_kernel_cost(
// CHECK-SAME:    %[[A:.*]]: memref<?xf32>, %{{.*}}: f32) ->
// CHECK:         memref.dim %[[A]]
