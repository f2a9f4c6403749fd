// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-emit-cost-functions=metrics=flops
// RUN: echo | not tilecast-opt --tilecast-emit-cost-functions=metrics=flop 2>&1 | FileCheck %s

// CHECK: error: unknown metric 'flop'; the known ones are cycles, flops, tensor_flops,

gpu.module @m {
  gpu.func @k() kernel { gpu.return }
}
// expected-error @below {{'k_cost' is the name of a kernel's cost function, and is taken}}
func.func @k_cost() { return }

// -----

gpu.module @m {
  gpu.func @k(%n: i32) kernel { gpu.return }
}
// expected-error @below {{the cost function 'k_cost' has the type '(index, index, index, index, index, index, i32) -> i64'}}
func.func private @k_cost(i32) -> i64

// -----

gpu.module @a {
  gpu.func @k() kernel { gpu.return }
}
gpu.module @b {
  gpu.func @k() kernel { gpu.return }
  // expected-error @below {{two kernels would have the cost function 'a_k_cost'}}
  gpu.func @a_k() kernel { gpu.return }
}
