// RUN: tilecast-opt %s --tilecast-emit-cost-functions=metrics=flops \
// RUN:     --tilecast-strip --symbol-dce --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%llvm_libs/libmlir_c_runner_utils.so \
// RUN:   | FileCheck %s --match-full-lines

// Each kernel has one flop in its innermost loop.
gpu.module @m attributes {sym_visibility = "private"} {
  gpu.func @triangle(%n: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %i step %c1 {
        %0 = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // The sum of ceil(n / i) over i has no closed form.
  gpu.func @harmonic(%n: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c1 to %n step %c1 {
      scf.for %j = %c0 to %n step %i {
        %0 = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  gpu.func @halving(%n: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %last = scf.while (%i = %n) : (index) -> index {
      %more = arith.cmpi sgt, %i, %c0 : index
      scf.condition(%more) %i : index
    } do {
    ^bb0(%i: index):
      %0 = arith.addf %x, %x : f32
      %half = arith.divsi %i, %c2 : index
      scf.yield %half : index
    }
    gpu.return
  }

  gpu.func @bits(%n: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %c7 = arith.constant 7 : index
    %low = arith.andi %n, %c5 : index
    %power = arith.shli %c1, %low : index
    %rest = arith.remsi %n, %c7 : index
    scf.for %i = %rest to %power step %c1 {
      %0 = arith.addf %x, %x : f32
    }
    gpu.return
  }
}

func.func private @triangle_cost(index, index, index, index, index, index, index, f32) -> i64
func.func private @harmonic_cost(index, index, index, index, index, index, index, f32) -> i64
func.func private @halving_cost(index, index, index, index, index, index, index, f32) -> i64
func.func private @bits_cost(index, index, index, index, index, index, index, f32) -> i64

!cost = (index, index, index, index, index, index, index, f32) -> i64

func.func @show(%cost: !cost, %blocks: index, %n: index) {
  %c1 = arith.constant 1 : index
  %x = arith.constant 0.0 : f32
  %flops = func.call_indirect %cost(%blocks, %c1, %c1, %c1, %c1, %c1, %n, %x) : !cost
  vector.print %flops : i64
  return
}

func.func @main() {
  %triangle = func.constant @triangle_cost : !cost
  %harmonic = func.constant @harmonic_cost : !cost
  %halving = func.constant @halving_cost : !cost
  %bits = func.constant @bits_cost : !cost
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %ten = arith.constant 10 : index
  %hundred = arith.constant 100 : index
  %negative = arith.constant -100 : index
  %large = arith.constant 0x100000000 : index
  %largest = arith.constant 0x7fffffffffffffff : index

  // 3 * 100 * 99 / 2.
  // CHECK: 14850
  call @show(%triangle, %three, %hundred) : (!cost, index, index) -> ()
  // CHECK-NEXT: 0
  call @show(%triangle, %three, %negative) : (!cost, index, index) -> ()
  // A grid without blocks.
  // CHECK-NEXT: 0
  call @show(%triangle, %negative, %hundred) : (!cost, index, index) -> ()
  // 2^32 * (2^32 - 1) / 2 fits, though the product before the division does not.
  // CHECK-NEXT: 9223372034707292160
  call @show(%triangle, %one, %large) : (!cost, index, index) -> ()
  // Three times that does not fit, and saturates.
  // CHECK-NEXT: 9223372036854775807
  call @show(%triangle, %three, %large) : (!cost, index, index) -> ()
  // CHECK-NEXT: 9223372036854775807
  call @show(%triangle, %hundred, %largest) : (!cost, index, index) -> ()

  // 3 * (10 + 5 + 4 + 3 + 2 + 2 + 2 + 2 + 2).
  // CHECK-NEXT: 96
  call @show(%harmonic, %three, %ten) : (!cost, index, index) -> ()

  // 100, 50, 25, 12, 6, 3, 1.
  // CHECK-NEXT: 7
  call @show(%halving, %one, %hundred) : (!cost, index, index) -> ()
  // CHECK-NEXT: 63
  call @show(%halving, %one, %largest) : (!cost, index, index) -> ()
  // CHECK-NEXT: 0
  call @show(%halving, %one, %negative) : (!cost, index, index) -> ()

  // 100 & 5 is 4, and 100 % 7 is 2: from 2 to 16.
  // CHECK-NEXT: 14
  call @show(%bits, %one, %hundred) : (!cost, index, index) -> ()
  // -100 & 5 is 4, and the remainder is -2.
  // CHECK-NEXT: 18
  call @show(%bits, %one, %negative) : (!cost, index, index) -> ()
  return
}
