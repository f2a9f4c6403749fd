//===- HostCode.cpp - Preparing host code: modules, tensors, outlining ----===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BufferFlow.h"
#include "Fixups.h"
#include "HostOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tilecast/Lowering/Lowering.h"

using namespace mlir;
using namespace tilecast;

static bool hasHostOp(Operation *root,
                      function_ref<bool(Operation *)> matches) {
  return llvm::any_of(collectHostOps<Operation *>(root), matches);
}

bool tilecast::hasHostLinalgOps(Operation *op) {
  return hasHostOp(op, llvm::IsaPred<linalg::LinalgOp, linalg::SoftmaxOp>);
}

static bool usesTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
}

bool tilecast::hasWorkToTile(Operation *op) {
  return hasHostLinalgOps(op) || hasHostOp(op, usesTensors) ||
         hasHostOp(op,
                   llvm::IsaPred<affine::AffineForOp, affine::AffineParallelOp,
                                 scf::ForallOp, scf::ParallelOp>);
}

void tilecast::flattenModules(ModuleOp module) {
  for (auto nested : llvm::to_vector(module.getOps<ModuleOp>())) {
    flattenModules(nested);
    // References into it would break.
    if (nested.getSymName() &&
        !SymbolTable::symbolKnownUseEmpty(nested, module))
      continue;
    nested->remove();
    OwningOpRef<ModuleOp> owner = nested;
    SymbolTable outer(module), inner(nested);
    for (auto symbol :
         llvm::make_early_inc_range(nested.getOps<SymbolOpInterface>())) {
      auto other = outer.lookup<SymbolOpInterface>(symbol.getName());
      if (!other)
        continue;
      // A declaration's name is all that there is to it.
      if (!symbol.isDeclaration())
        (void)inner.renameToUnique(symbol, {&outer});
      else if (other.isDeclaration() ||
               failed(outer.renameToUnique(other, {&inner})))
        inner.erase(symbol);
    }
    for (NamedAttribute attr : nested->getDiscardableAttrs())
      if (!module->hasAttr(attr.getName()))
        module->setAttr(attr.getName(), attr.getValue());
    module.getBody()->getOperations().splice(module.getBody()->end(),
                                             nested.getBody()->getOperations());
  }
}

void tilecast::convertCopiesToLinalg(Operation *op) {
  IRRewriter rewriter(op->getContext());
  for (auto copy : collectHostOps<memref::CopyOp>(op)) {
    if (!isa<MemRefType>(copy.getSource().getType()) ||
        !isa<MemRefType>(copy.getTarget().getType()))
      continue;
    rewriter.setInsertionPoint(copy);
    rewriter.replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(),
                                                copy.getTarget());
  }
}

void tilecast::buildOutliningPipeline(OpPassManager &pm) {
  pm.addPass(createRejectNestedLaunchesPass());
  pm.addPass(createGpuLaunchSinkIndexComputationsPass());
  pm.addPass(createGpuKernelOutliningPass());
  pm.addPass(createLegalizeKernelNamesPass());
}

static void protectTensorArguments(func::FuncOp function) {
  StringRef name = bufferization::BufferizationDialect::kWritableAttrName;
  // Such an op on a tensor may ask for an argument to be overwritten.
  if (hasHostOp(function, [](Operation *op) {
        return isa<bufferization::MaterializeInDestinationOp>(op) &&
               op->getNumResults() != 0;
      }))
    return;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<TensorType>(type) && !function.getArgAttr(index, name))
      function.setArgAttr(index, name,
                          BoolAttr::get(function.getContext(), false));
}

/// Returns a copy for each result that was a tensor in `original` and whose
/// buffer the caller could not free.
static void copySharedResults(func::FuncOp function, FunctionType original,
                              const BufferFlow &flow) {
  for (auto exit : function.getOps<func::ReturnOp>()) {
    ImplicitLocOpBuilder builder(exit.getLoc(), exit);
    for (auto [result, type] :
         llvm::zip(exit->getOpOperands(), original.getResults())) {
      if (!isa<RankedTensorType>(type) || flow.isHandedOver(result))
        continue;
      auto own = cast<MemRefType>(result.get().getType());
      SmallVector<Value> sizes;
      for (int64_t dim = 0; dim < own.getRank(); ++dim)
        if (own.isDynamicDim(dim))
          sizes.push_back(memref::DimOp::create(builder, result.get(), dim));
      Value copy = memref::AllocOp::create(builder, own, sizes);
      memref::CopyOp::create(builder, result.get(), copy);
      result.set(copy);
    }
  }
}

namespace {
struct BufferizePass : PassWrapper<BufferizePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BufferizePass)

  explicit BufferizePass(bool isolatesCallers)
      : isolatesCallers(isolatesCallers) {}

  static OpPassManager getPipeline() {
    bufferization::OneShotBufferizePassOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.functionBoundaryTypeConversion =
        bufferization::LayoutMapOption::IdentityLayoutMap;
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addNestedPass<func::FuncOp>(createConvertElementwiseToLinalgPass());
    pm.addPass(bufferization::createOneShotBufferizePass(options));
    // The second round removes the copies of a buffer onto itself.
    pm.addNestedPass<func::FuncOp>(createCanonicalizerPass());
    pm.addNestedPass<func::FuncOp>(createCSEPass());
    pm.addNestedPass<func::FuncOp>(createCanonicalizerPass());
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    getPipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!hasHostOp(module, usesTensors))
      return;
    SmallVector<std::pair<func::FuncOp, FunctionType>> entries;
    for (auto function : module.getOps<func::FuncOp>())
      if (isolatesCallers && function.isPublic()) {
        protectTensorArguments(function);
        entries.emplace_back(function, function.getFunctionType());
      }
    // These have no bufferization; as pads, reshapes and transposes they do.
    IRRewriter rewriter(&getContext());
    for (auto pack : collectHostOps<linalg::PackOp>(module))
      (void)linalg::lowerPack(rewriter, pack);
    for (auto unpack : collectHostOps<linalg::UnPackOp>(module))
      (void)linalg::lowerUnPack(rewriter, unpack);
    OpPassManager pm = getPipeline();
    if (failed(runPipeline(pm, module)))
      return signalPassFailure();
    BufferFlow flow(module);
    for (auto [function, original] : entries)
      copySharedResults(function, original, flow);
  }

  bool isolatesCallers;
};
} // namespace

std::unique_ptr<Pass> tilecast::createBufferizePass(bool isolatesCallers) {
  return std::make_unique<BufferizePass>(isolatesCallers);
}
