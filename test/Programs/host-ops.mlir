// Ops that upstream's conversions lack give the right values.
// RUN: %lower %s | %run | FileCheck %s

func.func private @power(%base: i32, %exponent: i32) {
  %0 = math.ipowi %base, %exponent : i32
  vector.print %0 : i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %minus_one = arith.constant -1 : i32
  // CHECK:      {{^}}243
  // CHECK-NEXT: {{^}}0
  // CHECK-NEXT: {{^}}-1
  call @power(%three, %five) : (i32, i32) -> ()
  call @power(%three, %minus_one) : (i32, i32) -> ()
  call @power(%minus_one, %minus_one) : (i32, i32) -> ()

  %small = memref.alloc() : memref<2xi32>
  %threes = vector.broadcast %three : i32 to vector<4xi32>
  vector.transfer_write %threes, %small[%c0] : vector<4xi32>, memref<2xi32>
  %large = memref.realloc %small : memref<2xi32> to memref<3xi32>
  %old = memref.atomic_rmw muli %five, %large[%c1] : (i32, memref<3xi32>) -> i32
  %kept = memref.subview %large[0] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1]>>
  %all = vector.transfer_read %kept[%c0], %minus_one : memref<2xi32, strided<[1]>>, vector<4xi32>
  // CHECK-NEXT: ( 3, 15, -1, -1 )
  vector.print %all : vector<4xi32>
  memref.dealloc %large : memref<3xi32>
  return
}
