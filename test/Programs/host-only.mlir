// Host code needs no library but Tilecast's, and without kernels no GPU.
// RUN: tilecast compile %s --emit=object -o %t.o
// RUN: echo 'float _mlir_ciface_f(float); int main(void) { return _mlir_ciface_f(1.01f) != 1.0078125f; }' > %t.c
// RUN: %link %t.c %t.o -ltilecast_runtime -o %t
// RUN: %t

func.func @f(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rounded = arith.truncf %x : f32 to bf16
  %matrix = memref.alloca() : memref<2x3xbf16>
  memref.store %rounded, %matrix[%c1, %c2] : memref<2x3xbf16>
  %part = memref.subview %matrix[0, 1] [2, 2] [1, 1] : memref<2x3xbf16> to memref<2x2xbf16, strided<[3, 1], offset: 1>>
  %copy = memref.alloca() : memref<2x2xbf16>
  memref.copy %part, %copy : memref<2x2xbf16, strided<[3, 1], offset: 1>> to memref<2x2xbf16>
  %moved = memref.load %copy[%c1, %c1] : memref<2x2xbf16>
  %result = arith.extf %moved : bf16 to f32
  return %result : f32
}
