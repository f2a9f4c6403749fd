//===- LowerToNVVM.cpp - The whole way to a gpu.binary --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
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
    if (failed(runPipeline(pm, module)))
      return signalPassFailure();
    if (module.getOps<gpu::BinaryOp>().empty())
      emitWarning(
          module.getLoc(),
          "found no linalg op and no kernel, so all of this runs on the host");
  }
};
} // namespace
