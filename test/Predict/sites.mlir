// RUN: tilecast predict %s | FileCheck %s
// RUN: tilecast predict %s --target=H200 --model=waves | FileCheck %s --check-prefix=OPTION
// RUN: sed 's/nvvm.target<chip = "sm_80">/rocdl.target<chip = "gfx942">/' %s | tilecast predict - | FileCheck %s --check-prefix=AMD
// RUN: sed 's/nvvm.target<chip = "sm_80">/xevm.target<chip = "pvc">/' %s | tilecast predict - | FileCheck %s --check-prefix=INTEL
// RUN: sed 's/{gpu.container_module/&, tilecast.target = "l4"/' %s | tilecast predict - | FileCheck %s --check-prefix=RECORDED
// RUN: sed 's/<chip = "sm_80">//' %s | tilecast predict - | FileCheck %s --check-prefix=VENDOR
// RUN: sed 's/sm_80/sm_61/' %s | not tilecast predict - 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// CHECK:      a100, hybrid model, uncalibrated
// CHECK:      fill {{[0-9.]+}} launch 100% 0.00 0 1024
// CHECK-NEXT: fill unbound: no value for grid_dim.x

// OPTION: h200, waves model
// AMD: mi300x, hybrid model, uncalibrated
// INTEL: pvc, hybrid model, uncalibrated
// RECORDED: l4, hybrid model, uncalibrated
// VENDOR: h100, hybrid model
// UNKNOWN: error: no built-in target has the IR's chip 'sm_61'; name a target or give a JSON file

module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
    gpu.func @fill(%y: memref<?xf32>) kernel {
      %zero = arith.constant 0.0 : f32
      %i = gpu.global_id x
      memref.store %zero, %y[%i] : memref<?xf32>
      gpu.return
    }
  }

  func.func @main(%y: memref<?xf32>, %blocks: index) {
    %c1 = arith.constant 1 : index
    %c256 = arith.constant 256 : index
    gpu.launch_func @kernels::@fill blocks in (%c1, %c1, %c1) threads in (%c256, %c1, %c1) args(%y : memref<?xf32>)
    gpu.launch_func @kernels::@fill blocks in (%blocks, %c1, %c1) threads in (%c256, %c1, %c1) args(%y : memref<?xf32>)
    return
  }
}
