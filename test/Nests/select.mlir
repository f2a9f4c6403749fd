// RUN: tilecast select %s --target=h100 --format=json | FileCheck %s
// RUN: tilecast select %s --only='block=[1,64],vector=1,stages=0,split=1' --format=json | FileCheck %s --check-prefix=PINNED

// Selecting again keeps the choice.
// RUN: tilecast-opt %s --tilecast-select-tiles -o %t
// RUN: tilecast-opt %t --tilecast-select-tiles | diff - %t

// The time is that of the emitted launch, as often as the host repeats it.
// RUN: tilecast select %s --format=json > %t.selected
// RUN: tilecast-opt %t --tilecast-apply-tiles | tilecast predict - --format=json > %t.predicted
// RUN: %python %S/Inputs/same_times.py %t.selected %t.predicted 1 10

// A thread keeps several sums, so that it loads less.
// CHECK: "config":{"block":[{{[0-9]+,[0-9]+}},1],"thread":[{{[2-9],[2-9]}},1]
// CHECK-SAME: "function":"matmul"
// CHECK-SAME: "op":"affine.for","status":"selected"
func.func @matmul(%a: memref<1024x1024xf32>, %b: memref<1024x1024xf32>, %c: memref<1024x1024xf32>) {
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      affine.for %k = 0 to 1024 {
        %x = affine.load %a[%i, %k] : memref<1024x1024xf32>
        %y = affine.load %b[%k, %j] : memref<1024x1024xf32>
        %z = affine.load %c[%i, %j] : memref<1024x1024xf32>
        %s = math.fma %x, %y, %z : f32
        affine.store %s, %c[%i, %j] : memref<1024x1024xf32>
      }
    }
  }
  return
}

// CHECK: "config":{"block":[1,{{[0-9]+}}],{{.*}}"function":"repeated"
// PINNED: "config":{"block":[1,64],{{.*}}"function":"repeated"
func.func @repeated(%m: memref<100000xf32>) {
  affine.for %t = 0 to 10 {
    affine.for %i = 0 to 100000 {
      %v = affine.load %m[%i] : memref<100000xf32>
      %w = arith.mulf %v, %v : f32
      affine.store %w, %m[%i] : memref<100000xf32>
    }
  }
  return
}
