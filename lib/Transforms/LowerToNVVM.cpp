//===- LowerToNVVM.cpp - The whole way to a gpu.binary --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Dialect/TargetResolution.h"
#include "tilecast/Lowering/Lowering.h"
#include "tilecast/Support/Error.h"
#include "tilecast/Target/Occupancy.h"
#include "tilecast/Transforms/LoweringPasses.h"
#include "tilecast/Transforms/TilePasses.h"

namespace tilecast {
#define GEN_PASS_DEF_LOWERTONVVMPASS
#include "tilecast/Transforms/LoweringPasses.h.inc"
} // namespace tilecast

using namespace mlir;
using namespace tilecast;

/// Fails on a launch whose constant sizes `target` cannot run.
static LogicalResult checkLaunches(ModuleOp module, const Target &target) {
  auto orLeast = [](const std::array<std::optional<int64_t>, 3> &sizes) {
    return std::array{sizes[0].value_or(1), sizes[1].value_or(1),
                      sizes[2].value_or(1)};
  };
  for (const LaunchSite &site : findLaunchSites(module, findKernels(module)))
    if (std::optional<std::string> obstacle = findLaunchObstacle(
            target, orLeast(site.launch.grid), orLeast(site.launch.block),
            /*staticSharedBytes=*/0,
            site.launch.dynamicSharedBytes.value_or(0)))
      return emitError(site.op->getLoc())
             << "cannot launch this on " << target.name << ": " << *obstacle;
  return success();
}

namespace {
/// A pass and not a registered pipeline, because what it runs depends on the
/// IR: on its target, and on whether it has linalg ops.
struct LowerToNVVM : tilecast::impl::LowerToNVVMPassBase<LowerToNVVM> {
  using Base::Base;

  OpPassManager getPipeline(const NvvmOptions &options, StringRef tileFor,
                            bool hasLinalg) const {
    OpPassManager pm(ModuleOp::getOperationName());
    if (hasLinalg) {
      pm.addPass(createSelectTilesPass({tileFor.str(), model}));
      pm.addPass(createApplyTilesPass());
      buildOutliningPipeline(pm);
    }
    pm.addPass(createBufferizePass());
    if (hasLinalg)
      pm.addPass(createNaiveKernelsPass(/*accumulateInF64=*/false));
    buildOutliningPipeline(pm);
    pm.addPass(createManagedBuffersPass(/*onlyIfNeeded=*/!hasLinalg));
    buildNvvmPipeline(pm, options);
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    getPipeline({}, "", /*hasLinalg=*/true).getDependentDialects(registry);
  }

  /// The GPU whose limits hold: the one that is named, else the chip's. Nothing
  /// if there is only a chip, and no description of it.
  llvm::Expected<std::optional<Target>> getGpu(StringRef resolvedChip) {
    llvm::Expected<Target> named = resolveTarget(getOperation(), target);
    if (!named && (!target.empty() || getOperation()->hasAttr(targetAttrName)))
      return named.takeError();
    StringRef architecture = resolvedChip.rtrim('a');
    std::optional<Target> gpu = llvm::expectedToOptional(std::move(named));
    if (gpu && (!target.empty() || gpu->architecture == architecture))
      return gpu;
    if (const Target *builtin = lookupTargetForArchitecture(architecture))
      return *builtin;
    if (hasHostLinalgOps(getOperation()))
      return makeError("cannot tile for '{0}' without a description of the "
                       "GPU; give one with 'target'",
                       resolvedChip);
    return std::nullopt;
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    NvvmOptions options{chip, format};
    llvm::Error error = chip.empty()
                            ? resolveChip(module, target).moveInto(options.chip)
                            : llvm::Error::success();
    std::optional<Target> gpu;
    if (error || (error = verify(options)) ||
        (error = getGpu(options.chip).moveInto(gpu))) {
      emitError(module.getLoc(), llvm::toString(std::move(error)));
      return signalPassFailure();
    }
    if (gpu && failed(checkLaunches(module, *gpu)))
      return signalPassFailure();
    // Without an option, selection reads the same target from the IR.
    std::string tileFor = target;
    if (gpu && target.empty() && !chip.empty())
      tileFor = gpu->name;
    OpPassManager pm = getPipeline(options, tileFor, hasHostLinalgOps(module));
    if (failed(runPipeline(pm, module)))
      return signalPassFailure();
    if (module.getOps<gpu::BinaryOp>().empty())
      emitWarning(
          module.getLoc(),
          "found no linalg op and no kernel, so all of this runs on the host");
  }
};
} // namespace
