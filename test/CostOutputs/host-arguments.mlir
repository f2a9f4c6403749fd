// A launch's symbols are the host function's arguments, and every output says so,
// even once outlining has given the kernel arguments in another order.

// RUN: tilecast-opt %s --tilecast-annotate-cost --gpu-launch-sink-index-computations \
// RUN:     --gpu-kernel-outlining -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// CHECK: #tilecast.cost<{{.*}} arguments = 3, arguments_of = "f",
// CHECK:   count = "max(arg2, 0)"
// CHECK: gpu.func @f_kernel(%arg0: f32, %arg1: index)
// CHECK:   tilecast.loops = [{arguments_of = "f", count = "max(arg2, 0)"

// RUN: tilecast-opt %t.mlir --tilecast-annotate-cost \
// RUN:   | FileCheck %s --check-prefix=AGAIN --implicit-check-not=arguments_of
// AGAIN: tilecast.loops = [{count = "max(arg1, 0)"

// RUN: tilecast analyze %s | FileCheck %s --check-prefix=TABLE
// RUN: tilecast-opt %t.mlir --tilecast-lower-to-nvvm | tilecast analyze - | FileCheck %s --check-prefix=TABLE
// TABLE: arg2 argument 2 of @f

// RUN: tilecast analyze %s --format=json | FileCheck %s --check-prefix=JSON
// JSON: "arguments_of":"f"

// RUN: tilecast analyze %s --format=zeinfo 2>&1 | FileCheck %s --check-prefix=ZEINFO
// ZEINFO: warning: kernel 'f_kernel': argNo counts the arguments of @f, not the kernel's

func.func @f(%unused: index, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.for %i = %c0 to %n step %c1 {
      %0 = arith.addf %x, %x : f32
    }
    gpu.terminator
  }
  return
}
