// RUN: tilecast-opt %s --split-input-file --tilecast-lower-to-nvvm | FileCheck %s --check-prefix=IR
// RUN: tilecast-opt %s --split-input-file --tilecast-lower-to-nvvm=target=a100 | FileCheck %s --check-prefix=A100
// RUN: tilecast-opt %s --split-input-file --tilecast-lower-to-nvvm='chip=sm_120 format=llvm' | FileCheck %s --check-prefix=CHIP

// A100-COUNT-3: .target sm_80
// CHIP-COUNT-3: chip = "sm_120", features = "+ptx87"{{.*}}offload = "BC

// IR: .target sm_90\0A
gpu.module @no_target {
  gpu.func @k() kernel { gpu.return }
}

// -----

// Upstream aborts on this target, whose PTX version is too old for its chip.
// IR: #nvvm.target<O = 3, chip = "sm_90a", features = "+ptx80", flags = {fast}>
gpu.module @own_target [#nvvm.target<chip = "sm_90a", flags = {fast}>] {
  gpu.func @k() kernel { gpu.return }
}

// -----

// IR: .version 8.4{{.*}}.target sm_89
gpu.module @newer_ptx [#nvvm.target<chip = "sm_89", features = "+ptx84">] {
  gpu.func @k() kernel { gpu.return }
}

// RUN: not tilecast-opt %s --tilecast-lower-to-nvvm=target=mi300x 2>&1 | FileCheck %s --check-prefix=VENDOR
// VENDOR: error: cannot write PTX for 'mi300x', which is not NVIDIA's
// RUN: not tilecast-opt %s --tilecast-lower-to-nvvm=chip=sm_9 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown chip 'sm_9'
// RUN: not tilecast-opt %s --tilecast-lower-to-nvvm=format=elf 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: error: unknown format 'elf'; expected isa, bin, fatbin or llvm
