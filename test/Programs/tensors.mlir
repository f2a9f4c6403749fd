// RUN: %lower %s -o %t
// RUN: %mock %run %t 2>&1 | FileCheck %s --check-prefix=MOCK
// RUN: %if gpu %{ %run %t | FileCheck %s %}

// MOCK: launch
// MOCK: sizes = [2, 4]

func.func private @printMemrefF32(tensor<*xf32>)

module @nested {
  func.func private @printMemrefF32(tensor<*xf32>)

  func.func private @doubled(%x: tensor<?xf32>) -> tensor<?xf32> {
    %sum = arith.addf %x, %x : tensor<?xf32>
    return %sum : tensor<?xf32>
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %x = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>
    %dynamic = tensor.cast %x : tensor<6xf32> to tensor<?xf32>
    %eightfold = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %dynamic) -> tensor<?xf32> {
      %new = func.call @doubled(%old) : (tensor<?xf32>) -> tensor<?xf32>
      scf.yield %new : tensor<?xf32>
    }
    %first = tensor.extract %eightfold[%c0] : tensor<?xf32>
    %slice = tensor.extract_slice %eightfold[1] [3] [2] : tensor<?xf32> to tensor<3xf32>
    %padded = tensor.pad %slice low[2] high[3] {
    ^bb0(%i: index):
      tensor.yield %first : f32
    } : tensor<3xf32> to tensor<8xf32>
    %rows = tensor.expand_shape %padded [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
    %unranked = tensor.cast %rows : tensor<2x4xf32> to tensor<*xf32>
    // CHECK:      [8, 8, 16, 32]
    // CHECK-NEXT: [48, 8, 8, 8]
    call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()

    %z = arith.constant dense<[(1.0, 2.0), (3.0, -1.0)]> : tensor<2xcomplex<f32>>
    %squares = linalg.mul ins(%z, %z : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>)
        outs(%z : tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
    %square = tensor.extract %squares[%c1] : tensor<2xcomplex<f32>>
    %length = complex.abs %square : complex<f32>
    // CHECK-NEXT: 10
    vector.print %length : f32
    return
  }
}
