// DEFINE: %{check} = tilecast check %s --reference=reference --format=json
// RUN: %{check} --function=same | FileCheck %s -DELEMENTS=1371
// RUN: %{check} --function=same --dynamic-size=5 | FileCheck %s -DELEMENTS=27
// RUN: %{check} --function=same --args=3x4,_,-2 | FileCheck %s -DELEMENTS=14
// RUN: %{check} --function=same --args=0x4 | FileCheck %s -DELEMENTS=2
// CHECK: "status":"passed","launches":0,"elements":[[ELEMENTS]],"mismatches":0

// The square root of a negative input is a NaN, so the inputs are drawn again.
// RUN: %{check} --function=same | FileCheck %s --check-prefix=POSITIVE
// POSITIVE: "positive_inputs":true

// A seed fixes the inputs.
// RUN: not %{check} --function=idle --seed=1 > %t.first
// RUN: not %{check} --function=idle --seed=1 > %t.again
// RUN: not %{check} --function=idle --seed=2 > %t.other
// RUN: diff %t.first %t.again
// RUN: not diff %t.first %t.other

// RUN: not %{check} --function=absent 2>&1 | FileCheck %s --check-prefix=FUNCTION
// FUNCTION: error: there is no function 'absent'; the functions are: reference, same, idle
// RUN: not %{check} --args=3xq 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: error: --args: '3xq' is not a shape, an integer or _
// RUN: not %{check} --args=3 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: error: argument 0: the shape 3 does not fit memref<?x?xf32, strided<[?, 1], offset: ?>>
// RUN: not %{check} --args=_,_,_,_ 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: error: 4 arguments are given, but there are 3
// RUN: not %{check} --args=4294967296x4294967296 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: argument 0: memref<{{.*}}> does not fit the memory limit
// RUN: not %{check} --subgroup-size=0 2>&1 | FileCheck %s --check-prefix=WARP
// WARP: error: --subgroup-size must be positive

!matrix = memref<?x?xf32, strided<[?, 1], offset: ?>>

func.func @reference(%m: !matrix, %unused: f16, %n: index) {
  linalg.sqrt ins(%m : !matrix) outs(%m : !matrix)
  return
}

func.func @same(%m: !matrix, %unused: f16, %n: index) {
  call @reference(%m, %unused, %n) : (!matrix, f16, index) -> ()
  return
}

func.func @idle(%m: !matrix, %unused: f16, %n: index) {
  return
}
