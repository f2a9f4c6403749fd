//===- Nvvm.cpp - From kernels to NVIDIA's binaries -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace tilecast;

/// The PTX version to write for `chip`, as in `+ptx80`; 0 if it is unknown.
/// LLVM aborts on a version that is too old for the chip.
static unsigned getPtxVersion(StringRef chip) {
  return llvm::StringSwitch<unsigned>(chip)
      .Cases({"sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89",
              "sm_90", "sm_90a"},
             80)
      .Cases({"sm_100", "sm_100a"}, 86)
      .Cases({"sm_120", "sm_120a"}, 87)
      .Cases({"sm_103", "sm_103a", "sm_121", "sm_121a"}, 88)
      .Cases({"sm_110", "sm_110a"}, 90)
      .Default(0);
}

static bool knowsChip(StringRef chip) { return getPtxVersion(chip) != 0; }

static StringRef getChip(gpu::GPUModuleOp module) {
  auto target = findTarget<NVVM::NVVMTargetAttr>(module);
  return target ? target.getChip() : "";
}

/// The folder of a CUDA toolkit that has libdevice; empty if there is none.
static std::string findToolkit() {
  using namespace llvm::sys;
  SmallVector<std::string> folders;
  for (const char *variable : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"})
    if (std::optional<std::string> folder = Process::GetEnv(variable))
      folders.push_back(*folder);
  if (llvm::ErrorOr<std::string> ptxas = findProgramByName("ptxas")) {
    SmallString<128> real;
    if (!fs::real_path(*ptxas, real))
      folders.push_back(path::parent_path(path::parent_path(real)).str());
    // Debian has /usr/bin/ptxas, and the rest in /usr/lib/cuda.
    folders.push_back(
        (path::parent_path(path::parent_path(*ptxas)) + "/lib/cuda").str());
  }
  for (const std::string &folder : folders)
    if (fs::exists(folder + "/nvvm/libdevice/libdevice.10.bc"))
      return folder;
  return "";
}

static void addConversion(OpPassManager &pm, StringRef) {
  ConvertGpuOpsToNVVMOpsOptions options;
  options.indexBitwidth = 64;
  pm.addPass(createConvertGpuOpsToNVVMOps(options));
}

/// Makes the chip the only target of `module`, keeping the flags, libraries and
/// any newer PTX version of the one that it has.
static LogicalResult prepare(gpu::GPUModuleOp module,
                             const BinaryOptions &options, StringRef toolkit) {
  StringRef chip = options.chip;
  unsigned version = getPtxVersion(chip), ownVersion = 0;
  auto own = findTarget<NVVM::NVVMTargetAttr>(module);
  if (StringRef features = own ? own.getFeatures() : "";
      features.consume_front("+ptx") && !features.getAsInteger(10, ownVersion))
    version = std::max(version, ownVersion);
  Attribute target = NVVM::NVVMTargetAttr::get(
      module.getContext(), /*optLevel=*/3, "nvptx64-nvidia-cuda", chip,
      "+ptx" + std::to_string(version), own ? own.getFlags() : nullptr,
      own ? own.getLink() : nullptr);
  module.setTargetsAttr(ArrayAttr::get(module.getContext(), target));
  if (!toolkit.empty() || (own && own.getLink()))
    return success();
  // Upstream leaves a call into a missing libdevice for ptxas to find.
  return rejectLibraryCalls(
      module, {"__nv_"},
      "CUDA's libdevice, which was not found; set "
      "CUDA_HOME to a CUDA toolkit, or put its ptxas on PATH");
}

const Backend tilecast::nvvmBackend = {
    "NVIDIA's", "nvvm",      knowsChip,     "one from sm_70 to sm_121a",
    getChip,    findToolkit, addConversion, prepare};
