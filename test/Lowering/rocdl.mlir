// RUN: env ROCM_PATH=%t.none tilecast-opt %s --tilecast-lower-to-rocdl | FileCheck %s
// RUN: env ROCM_PATH=%t.none tilecast-opt %s --tilecast-lower-to-rocdl=target=mi250x | FileCheck %s --check-prefix=OLDER
// OLDER: #rocdl.target<O = 3, chip = "gfx90a">

// RUN: not tilecast-opt %s --tilecast-lower-to-rocdl=target=h100 2>&1 | FileCheck %s --check-prefix=VENDOR
// VENDOR: error: cannot write AMDGCN for 'h100', which is not AMD's
// RUN: not tilecast-opt %s --tilecast-lower-to-rocdl=chip=sm_90 2>&1 | FileCheck %s --check-prefix=CHIP
// CHIP: error: unknown chip 'sm_90'; expected one from gfx900 on
// RUN: env ROCM_PATH=%t.none not tilecast-opt %s --tilecast-lower-to-rocdl=format=bin 2>&1 | FileCheck %s --check-prefix=LINKER
// LINKER: error: the format 'bin' needs ROCm's llvm/bin/ld.lld, which was not found
// RUN: sed 's/math.exp/math.tanh/' %s | env ROCM_PATH=%t.none not tilecast-opt --tilecast-lower-to-rocdl 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BITCODE
// BITCODE: error: this needs '__ocml_tanh_f32' from ROCm's device libraries, which were not found

// CHECK-LABEL: llvm.func @matmul
// CHECK: gpu.launch_func {{.*}} dynamic_shared_memory_size
// CHECK: gpu.binary {{.*}}#rocdl.target<O = 3, chip = "gfx942">
// CHECK-SAME: amdgcn-amd-amdhsa--gfx942
// CHECK-SAME: ds_read
// CHECK-SAME: .wavefront_size: 64
func.func @matmul(%a: memref<256x64xf32>, %b: memref<64x256xf32>, %c: memref<256x256xf32>) {
  linalg.matmul ins(%a, %b : memref<256x64xf32>, memref<64x256xf32>) outs(%c : memref<256x256xf32>)
  return
}

// CHECK-LABEL: llvm.func @shuffle
// CHECK: gpu.binary {{.*}}ds_bpermute_b32{{.*}}v_exp_f32
func.func @shuffle(%y: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %half = arith.constant 32 : i32
    %wave = arith.constant 64 : i32
    %own = memref.load %y[%tx] : memref<64xf32>
    %other, %valid = gpu.shuffle xor %own, %half, %wave : f32
    %result = math.exp %other : f32
    memref.store %result, %y[%tx] : memref<64xf32>
    gpu.terminator
  }
  return
}

// What the chip does itself needs no library.
// CHECK-LABEL: llvm.func @native_math
// CHECK: gpu.binary {{.*}}v_floor_f16{{.*}}v_log_f{{.*}}ds_bpermute_b32
func.func @native_math(%x: memref<512x1024xf16>, %sums: memref<512xf16>) {
  linalg.reduce ins(%x : memref<512x1024xf16>) outs(%sums : memref<512xf16>) dimensions = [1]
      (%element: f16, %sum: f16) {
    %whole = math.floor %element : f16
    %term = math.log2 %whole : f16
    %next = arith.addf %sum, %term : f16
    linalg.yield %next : f16
  }
  return
}
