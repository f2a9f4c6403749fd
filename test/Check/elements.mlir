// RUN: tilecast check %s --function=product --reference=product_reference | FileCheck %s
// RUN: tilecast check %s --function=softmax --reference=softmax_reference | FileCheck %s
// RUN: sed 's/arith.subf %%rr, %%ii/arith.addf %%rr, %%ii/' %s \
// RUN:   | not tilecast check - --function=product --reference=product_reference 2>&1 | FileCheck %s --check-prefix=WRONG

// CHECK: passed
// WRONG: error: arg1[0, 0] is {{.*}}, but the reference has

!strided = memref<5xcomplex<f32>, strided<[?], offset: ?>>

func.func @product_reference(%x: !strided, %y: memref<5xcomplex<f32>>) {
  linalg.mul ins(%x, %y : !strided, memref<5xcomplex<f32>>) outs(%y : memref<5xcomplex<f32>>)
  return
}

func.func @product(%x: !strided, %y: memref<5xcomplex<f32>>) {
  affine.for %i = 0 to 5 {
    %a = affine.load %x[%i] : !strided
    %b = affine.load %y[%i] : memref<5xcomplex<f32>>
    %ar = complex.re %a : complex<f32>
    %ai = complex.im %a : complex<f32>
    %br = complex.re %b : complex<f32>
    %bi = complex.im %b : complex<f32>
    %rr = arith.mulf %ar, %br : f32
    %ii = arith.mulf %ai, %bi : f32
    %ri = arith.mulf %ar, %bi : f32
    %ir = arith.mulf %ai, %br : f32
    %re = arith.subf %rr, %ii : f32
    %im = arith.addf %ri, %ir : f32
    %c = complex.create %re, %im : complex<f32>
    affine.store %c, %y[%i] : memref<5xcomplex<f32>>
  }
  return
}

func.func @softmax(%x: tensor<7x3xf32>) -> tensor<7x3xf32> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<7x3xf32>) outs(%x : tensor<7x3xf32>) -> tensor<7x3xf32>
  return %y : tensor<7x3xf32>
}

func.func @softmax_reference(%x: tensor<7x3xf32>) -> tensor<7x3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3xf32>
  %weights = math.exp %x : tensor<7x3xf32>
  %sums = linalg.reduce { arith.addf } ins(%weights : tensor<7x3xf32>) outs(%zeros : tensor<3xf32>) dimensions = [0]
  %spread = linalg.broadcast ins(%sums : tensor<3xf32>) outs(%x : tensor<7x3xf32>) dimensions = [0]
  %y = arith.divf %weights, %spread : tensor<7x3xf32>
  return %y : tensor<7x3xf32>
}
