// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-annotate-cost -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tilecast-opt %t.mlir --split-input-file | diff - %t.mlir

// A kernel that fixes its own sizes has a time. An op with two dimensions has
// two counts; a loop in a callee has none, as each caller may have another.
// CHECK-LABEL: func.func @callee
// CHECK-NOT:     tilecast.loops
// CHECK:       gpu.func @whole{{.*}} tilecast.prediction = {{.*}}time_us
// CHECK:         tilecast.loops = [{count = 2 : i64, id = 0 : i64, level = 1 : i64}, {count = 5 : i64, id = 1 : i64, level = 2 : i64}]
gpu.module @m {
  func.func @callee(%x: f32) {
    affine.for %k = 0 to 7 {
      %0 = arith.addf %x, %x : f32
    }
    return
  }
  gpu.func @whole(%x: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 4, 1, 1>} {
    affine.parallel (%i, %j) = (0, 0) to (2, 5) {
      func.call @callee(%x) : (f32) -> ()
    }
    gpu.return
  }
}

// -----

// Unknowns, assumptions, fractions and sums without a closed form parse back.
// CHECK:      #tilecast.cost<version = 1, certainty = "estimate"
// CHECK:        unknowns = [
// CHECK-NEXT:     {name = "op.llvm.inline_asm", kind = "count", default = {{.*}}, certainty = "estimate", min = 0, reason = "
// CHECK:        assumptions = [
// CHECK-NEXT:     {value = "{{.*}}arg1{{.*}}", min = 1}
// CHECK:        global_load_bytes = "1/2"
// CHECK:        count = "{{.*}}sum({{.*}}", per_thread = true
gpu.module @m {
  gpu.func @everything(%n: index, %step: index, %a: memref<i4>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0 = memref.load %a[] : memref<i4>
    scf.for %i = %c1 to %n step %step {
      scf.for %j = %c0 to %n step %i {
        llvm.inline_asm has_side_effects "exit;", "" : () -> ()
      }
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: gpu.func @future() kernel attributes
// CHECK-SAME:    tilecast.cost = #cost}
gpu.module @m [#nvvm.target<chip = "sm_999">] {
  // expected-warning @below {{no time is predicted: no built-in target has the IR's chip 'sm_999'}}
  gpu.func @future() kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 4, 1, 1>} {
    gpu.return
  }
}

// -----

// CHECK-LABEL: func.func @contradiction
// CHECK-NOT:     tilecast
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k() kernel attributes {known_block_size = array<i32: 32, 1, 1>} { gpu.return }
  }
  func.func @contradiction() {
    %c1 = arith.constant 1 : index
    // expected-warning @below {{this launch has no cost: the kernel's block has size 32 along x, not 1}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}
