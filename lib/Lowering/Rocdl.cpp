//===- Rocdl.cpp - From kernels to AMD's binaries -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToROCDL/MathToROCDL.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace mlir;
using namespace tilecast;

static bool knowsChip(StringRef chip) {
  return chip.starts_with("gfx") && !chip.contains('-') &&
         llvm::AMDGPU::getIsaVersion(chip).Major >= 9;
}

static StringRef getChip(gpu::GPUModuleOp module) {
  auto target = findTarget<ROCDL::ROCDLTargetAttr>(module);
  return target ? target.getChip() : "";
}

static std::string findToolkit() {
  for (const char *variable : {"ROCM_PATH", "ROCM_ROOT", "ROCM_HOME"})
    if (std::optional<std::string> folder =
            llvm::sys::Process::GetEnv(variable))
      return *folder;
  return llvm::sys::fs::exists("/opt/rocm") ? "/opt/rocm" : "";
}

namespace {
/// Upstream has two patterns for most `math` ops, and picks either: an
/// intrinsic, even one on which LLVM aborts, or a call into ROCm's libraries,
/// even for what is one instruction.
struct ConvertMathPass : PassWrapper<ConvertMathPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertMathPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, ROCDL::ROCDLDialect>();
  }

  static bool isNative(Operation *op) {
    if (isa<math::ExpOp, math::Exp2Op, math::LogOp, math::Log2Op,
            math::Log10Op>(op))
      return !getElementTypeOrSelf(op->getResult(0)).isF64();
    return isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
               math::FmaOp, math::RoundOp, math::RoundEvenOp, math::RsqrtOp,
               math::SqrtOp, math::TruncOp>(op);
  }

  void runOnOperation() override {
    LLVMTypeConverter converter(&getContext());
    ConversionTarget target(getContext());
    target.addLegalDialect<LLVM::LLVMDialect, ROCDL::ROCDLDialect>();
    for (bool native : {true, false}) {
      SmallVector<Operation *> ops;
      getOperation()->walk([&](Operation *op) {
        if (isa_and_present<math::MathDialect>(op->getDialect()) &&
            isNative(op) == native)
          ops.push_back(op);
      });
      RewritePatternSet patterns(&getContext());
      if (native)
        populateMathToLLVMConversionPatterns(converter, patterns);
      else
        populateMathToROCDLConversionPatterns(converter, patterns,
                                              std::nullopt);
      if (!ops.empty() &&
          failed(applyPartialConversion(ops, target, std::move(patterns))))
        return signalPassFailure();
    }
    // The conversion that follows forbids these ops, but not calls by name.
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (!isa<LLVM::ExpOp, LLVM::Exp2Op, LLVM::FCeilOp, LLVM::FFloorOp,
               LLVM::LogOp, LLVM::Log2Op, LLVM::Log10Op>(op))
        return;
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
          op, op->getResult(0).getType(),
          rewriter.getStringAttr(
              "llvm." + op->getName().getStringRef().rsplit('.').second),
          op->getOperands());
    });
  }
};
} // namespace

static void addConversion(OpPassManager &pm, StringRef chip) {
  ConvertGpuOpsToROCDLOpsOptions options;
  options.chipset = chip.str();
  options.indexBitwidth = 64;
  options.runtime = gpu::amd::Runtime::HIP;
  pm.addPass(std::make_unique<ConvertMathPass>());
  pm.addPass(createConvertGpuOpsToROCDLOps(options));
}

/// Keeps the features, flags and libraries of the target that `module` has.
static LogicalResult prepare(gpu::GPUModuleOp module,
                             const BinaryOptions &options, StringRef toolkit) {
  auto own = findTarget<ROCDL::ROCDLTargetAttr>(module);
  Builder builder(module);
  DictionaryAttr flags = own ? own.getFlags() : nullptr;
  // From RDNA on, a wave has 32 threads unless 64 are asked for.
  if (!own && llvm::AMDGPU::getIsaVersion(options.chip).Major >= 10)
    flags = builder.getDictionaryAttr(
        builder.getNamedAttr("no_wave64", builder.getUnitAttr()));
  auto target = ROCDL::ROCDLTargetAttr::get(
      module.getContext(), /*optLevel=*/3, "amdgcn-amd-amdhsa", options.chip,
      own ? own.getFeatures() : "", own ? own.getAbi() : "600", flags,
      own ? own.getLink() : nullptr);
  module.setTargetsAttr(builder.getArrayAttr(target));

  auto has = [&](StringRef path) {
    return !toolkit.empty() && llvm::sys::fs::exists(toolkit + path);
  };
  if ((options.format == "bin" || options.format == "fatbin") &&
      !has("/llvm/bin/ld.lld"))
    return emitError(module.getLoc())
           << "the format '" << options.format
           << "' needs ROCm's llvm/bin/ld.lld, which was not found; set "
              "ROCM_PATH, or use the format 'isa'";
  if (has("/amdgcn/bitcode") || target.getLink())
    return success();
  return rejectLibraryCalls(module, {"__ocml_", "__ockl_"},
                            "ROCm's device libraries, which were not found; "
                            "set ROCM_PATH to a folder with amdgcn/bitcode");
}

const Backend tilecast::rocdlBackend = {
    "AMD's", "rocdl",     knowsChip,     "one from gfx900 on",
    getChip, findToolkit, addConversion, prepare};
