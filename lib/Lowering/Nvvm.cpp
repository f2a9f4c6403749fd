//===- Nvvm.cpp - From kernels to NVIDIA's binaries -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixups.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tilecast/Dialect/TargetResolution.h"
#include "tilecast/Lowering/Lowering.h"
#include "tilecast/Support/Error.h"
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

static NVVM::NVVMTargetAttr getNvvmTarget(gpu::GPUModuleOp module) {
  if (ArrayAttr targets = module.getTargetsAttr())
    for (Attribute attr : targets)
      if (auto target = dyn_cast<NVVM::NVVMTargetAttr>(attr))
        return target;
  return nullptr;
}

llvm::Expected<std::string> tilecast::resolveChip(ModuleOp module,
                                                  StringRef target) {
  StringRef own;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (NVVM::NVVMTargetAttr attr = getNvvmTarget(kernels))
      if (own.empty() && getPtxVersion(attr.getChip()))
        own = attr.getChip();
  if (!own.empty() && target.empty() && !module->hasAttr(targetAttrName))
    return own.str();

  llvm::Expected<Target> resolved = resolveTarget(module, target);
  if (!resolved)
    return resolved.takeError();
  if (resolved->vendor != Vendor::Nvidia)
    return makeError("cannot write PTX for '{0}', which is not NVIDIA's",
                     resolved->name);
  return own == resolved->architecture + "a" ? own.str()
                                             : resolved->architecture;
}

llvm::Error tilecast::verify(const NvvmOptions &options) {
  if (!getPtxVersion(options.chip))
    return makeError("unknown chip '{0}'; expected one from sm_70 to sm_121a",
                     options.chip);
  if (!llvm::is_contained({"isa", "bin", "fatbin", "llvm"}, options.format))
    return makeError("unknown format '{0}'; expected isa, bin, fatbin or llvm",
                     options.format);
  return llvm::Error::success();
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

/// Makes `chip` the only target of `module`, keeping the flags, libraries and
/// any newer PTX version of the one that it has.
static void setTarget(gpu::GPUModuleOp module, StringRef chip) {
  unsigned version = getPtxVersion(chip), ownVersion = 0;
  NVVM::NVVMTargetAttr own = getNvvmTarget(module);
  if (StringRef features = own ? own.getFeatures() : "";
      features.consume_front("+ptx") && !features.getAsInteger(10, ownVersion))
    version = std::max(version, ownVersion);
  Attribute target = NVVM::NVVMTargetAttr::get(
      module.getContext(), /*optLevel=*/3, "nvptx64-nvidia-cuda", chip,
      "+ptx" + std::to_string(version), own ? own.getFlags() : nullptr,
      own ? own.getLink() : nullptr);
  module.setTargetsAttr(ArrayAttr::get(module.getContext(), target));
}

/// Upstream leaves a call into a missing libdevice for ptxas to find.
static LogicalResult checkNeedsNoLibdevice(gpu::GPUModuleOp module) {
  if (getNvvmTarget(module).getLink())
    return success();
  WalkResult result = module.walk([](LLVM::CallOp call) -> WalkResult {
    StringRef callee = call.getCallee().value_or("");
    if (!callee.starts_with("__nv_"))
      return WalkResult::advance();
    return emitError(call.getLoc())
           << "this needs '" << callee
           << "' from CUDA's libdevice, which was not found; set CUDA_HOME to "
              "a CUDA toolkit, or put its ptxas on PATH";
  });
  return failure(result.wasInterrupted());
}

/// Drops the compile times that upstream records, so that output repeats.
static void dropTimings(gpu::BinaryOp binary) {
  Builder builder(binary);
  SmallVector<Attribute> objects;
  for (auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>()) {
    SmallVector<NamedAttribute> kept;
    if (DictionaryAttr properties = object.getProperties())
      kept = llvm::filter_to_vector(properties, [](NamedAttribute property) {
        return !property.getName().strref().ends_with("TimeInMs");
      });
    objects.push_back(builder.getAttr<gpu::ObjectAttr>(
        object.getTarget(), object.getFormat(), object.getObject(),
        builder.getDictionaryAttr(kept), object.getKernels()));
  }
  binary.setObjectsAttr(builder.getArrayAttr(objects));
}

namespace {
/// `gpu-module-to-binary`, with a target and a toolkit.
struct SerializePass : PassWrapper<SerializePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SerializePass)

  explicit SerializePass(const NvvmOptions &options)
      : options(options), toolkit(findToolkit()) {}

  OpPassManager getPipeline() const {
    GpuModuleToBinaryPassOptions serialization;
    serialization.toolkitPath = toolkit;
    serialization.compilationTarget = options.format;
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(createGpuModuleToBinaryPass(serialization));
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<NVVM::NVVMDialect>();
    getPipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    for (auto module : getOperation().getOps<gpu::GPUModuleOp>()) {
      setTarget(module, options.chip);
      // The verifier finds the ops that the chip lacks, on which LLVM aborts.
      if (failed(mlir::verify(module)) ||
          (toolkit.empty() && failed(checkNeedsNoLibdevice(module))))
        return signalPassFailure();
    }
    OpPassManager pm = getPipeline();
    if (failed(runPipeline(pm, getOperation())))
      return signalPassFailure();
    for (auto binary : getOperation().getOps<gpu::BinaryOp>())
      dropTimings(binary);
  }

  NvvmOptions options;
  std::string toolkit;
};
} // namespace

void tilecast::buildNvvmPipeline(OpPassManager &pm,
                                 const NvvmOptions &options) {
  // Upstream lowers no linalg, and lowers affine loops too late.
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createAddAsyncTokensPass());
  pm.addPass(createNumberGlobalSpacePass());

  pm.addPass(createConvertNVGPUToNVVMPass());
  buildOutliningPipeline(pm);
  pm.addPass(createConvertVectorToSCFPass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertNVVMToLLVMPass());
  pm.addPass(createConvertFuncToLLVMPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(createConvertIndexToLLVMPass({/*indexBitwidth=*/64}));
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());

  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  ConvertGpuOpsToNVVMOpsOptions conversion;
  conversion.indexBitwidth = 64;
  kernels.addPass(createLowerVectorOpsPass());
  kernels.addPass(createConvertGpuOpsToNVVMOps(conversion));
  kernels.addPass(createCanonicalizerPass());
  kernels.addPass(createCSEPass());
  kernels.addPass(createReconcileUnrealizedCastsPass());

  pm.addPass(createGpuToLLVMConversionPass());
  OpPassManager &converted = pm.nest<gpu::GPUModuleOp>();
  converted.addPass(createReconcileUnrealizedCastsPass());
  converted.addPass(createCheckLoweredPass());
  pm.addPass(std::make_unique<SerializePass>(options));
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
  pm.addPass(createCheckLoweredPass());
}
