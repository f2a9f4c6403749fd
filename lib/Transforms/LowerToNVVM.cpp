//===- LowerToNVVM.cpp - The whole way to a gpu.binary --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "tilecast/Lowering/Lowering.h"
#include "tilecast/Transforms/LoweringPasses.h"
#include "tilecast/Transforms/TilePasses.h"

namespace tilecast {
#define GEN_PASS_DEF_LOWERTONVVMPASS
#include "tilecast/Transforms/LoweringPasses.h.inc"
} // namespace tilecast

using namespace mlir;
using namespace tilecast;

/// Upstream's conversions skip what they cannot convert, and succeed.
static LogicalResult checkLowered(ModuleOp module) {
  Operation *left = nullptr;
  module.walk([&](Operation *op) {
    if (isa<ModuleOp, gpu::BinaryOp, gpu::LaunchFuncOp>(op) ||
        isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
      return WalkResult::advance();
    left = op;
    // A cast is only a symptom.
    return isa<UnrealizedConversionCastOp>(op) ? WalkResult::advance()
                                               : WalkResult::interrupt();
  });
  if (left)
    return emitError(left->getLoc())
           << "cannot lower '" << left->getName() << "' in host code";
  return success();
}

namespace {
/// A pass and not a registered pipeline, because what it runs depends on the
/// IR: on its target, and on whether it has linalg ops.
struct LowerToNVVM : tilecast::impl::LowerToNVVMPassBase<LowerToNVVM> {
  using Base::Base;

  OpPassManager getPipeline(const NvvmOptions &options, bool hasLinalg) const {
    OpPassManager pm(ModuleOp::getOperationName());
    if (hasLinalg) {
      pm.addPass(createSelectTilesPass({target, model}));
      pm.addPass(createApplyTilesPass());
      buildOutliningPipeline(pm);
    }
    pm.addPass(createBufferizePass());
    if (hasLinalg) {
      pm.addPass(createNaiveKernelsPass(/*accumulateInF64=*/false));
      buildOutliningPipeline(pm);
      pm.addPass(createManagedBuffersPass());
    }
    buildNvvmPipeline(pm, options);
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    getPipeline({}, /*hasLinalg=*/true).getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    NvvmOptions options{chip, format};
    llvm::Error error = chip.empty()
                            ? resolveChip(module, target).moveInto(options.chip)
                            : llvm::Error::success();
    if (error || (error = verify(options))) {
      emitError(module.getLoc(), llvm::toString(std::move(error)));
      return signalPassFailure();
    }
    OpPassManager pm = getPipeline(options, hasHostLinalgOps(module));
    if (failed(runPipeline(pm, module)) || failed(checkLowered(module)))
      signalPassFailure();
  }
};
} // namespace
