// RUN: tilecast compile %s --emit=bundle | grep '"case":' | FileCheck %s

// Loops are unrolled, and branches decided.
// CHECK:      "function":"rows","launches":[
// CHECK-SAME: {"shape":[8]}
// CHECK-SAME: {"offset":16,"shape":[8]}
// CHECK-NOT:  "offset":8,
// CHECK-SAME: "checks"
func.func @rows(%x: i32, %y: memref<3x8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %wanted = arith.cmpi ne, %i, %c1 : index
    scf.if %wanted {
      %row = memref.subview %y[%i, 0] [1, 8] [1, 1] : memref<3x8xi32> to memref<8xi32, strided<[1], offset: ?>>
      linalg.fill ins(%x : i32) outs(%row : memref<8xi32, strided<[1], offset: ?>>)
    }
  }
  return
}

// CHECK-NEXT: {"buffers":[{"elements":10,{{[^}]*}}},"type":"f64"},{"elements":10,"type":"f64"}]
func.func @complex(%x: memref<5xcomplex<f64>>, %y: memref<5xcomplex<f64>>) {
  linalg.mul ins(%x, %x : memref<5xcomplex<f64>>, memref<5xcomplex<f64>>) outs(%y : memref<5xcomplex<f64>>)
  return
}

// The reference shares a long sum among many threads.
// CHECK-NEXT: "function":"total"
// CHECK-SAME: "reference":{{.*}}{"elements":4096,"type":"f64"}{{.*}}"grid":[16,1,1]
func.func @total(%x: memref<1048576xf32>, %y: memref<f32>) {
  linalg.reduce { arith.addf } ins(%x : memref<1048576xf32>) outs(%y : memref<f32>) dimensions = [0]
  return
}
