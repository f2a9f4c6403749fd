//===- HostCode.cpp - Outlining, and the host's buffers -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixups.h"
#include "HostOps.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tilecast/Lowering/Lowering.h"

using namespace mlir;
using namespace tilecast;

bool tilecast::hasHostLinalgOps(Operation *op) {
  return !collectHostOps<linalg::LinalgOp>(op).empty() ||
         !collectHostOps<linalg::SoftmaxOp>(op).empty();
}

void tilecast::buildOutliningPipeline(OpPassManager &pm) {
  pm.addPass(createRejectNestedLaunchesPass());
  pm.addPass(createGpuLaunchSinkIndexComputationsPass());
  pm.addPass(createGpuKernelOutliningPass());
}

/// The ops that use `buffer` or a view of it, other than to make a view.
static SmallVector<Operation *> collectAccessors(Value buffer) {
  SmallVector<Operation *> accessors;
  for (SmallVector<Value> views = {buffer}; !views.empty();) {
    for (Operation *user : views.pop_back_val().getUsers()) {
      if (auto view = dyn_cast<ViewLikeOpInterface>(user))
        views.push_back(view.getViewDest());
      else
        accessors.push_back(user);
    }
  }
  return accessors;
}

static bool hasMemorySpace(Value buffer) {
  return bool(cast<BaseMemRefType>(buffer.getType()).getMemorySpace());
}

static bool reachesKernel(Value buffer) {
  return llvm::any_of(collectAccessors(buffer),
                      llvm::IsaPred<gpu::LaunchFuncOp>);
}

/// Whether a kernel may be given memory that only the host reaches.
static bool needsManagedBuffers(ModuleOp module) {
  if (collectHostOps<gpu::LaunchFuncOp>(module).empty() ||
      !collectHostOps<gpu::HostRegisterOp>(module).empty())
    return false;
  return llvm::any_of(collectHostOps<Operation *>(module), [](Operation *op) {
    return isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op) &&
           llvm::any_of(collectAccessors(op->getResult(0)),
                        llvm::IsaPred<gpu::LaunchFuncOp, func::CallOp>);
  });
}

/// Whether nothing frees `buffer`, and nothing can use it after its block.
static bool isTemporary(Value buffer) {
  return llvm::all_of(collectAccessors(buffer), [](Operation *op) {
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    bool accesses = launch ? !launch.getAsyncToken() && !launch.getAsyncObject()
                           : isa<memref::LoadOp, memref::StoreOp,
                                 memref::CopyOp, memref::DimOp>(op);
    return accesses && op->getParentRegion()->hasOneBlock();
  });
}

namespace {
struct BufferizePass : PassWrapper<BufferizePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BufferizePass)

  static OpPassManager getPipeline() {
    bufferization::OneShotBufferizePassOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.functionBoundaryTypeConversion =
        bufferization::LayoutMapOption::IdentityLayoutMap;
    OpPassManager pm(ModuleOp::getOperationName());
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
    auto hasTensors = [](Operation *op) {
      return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
    };
    SmallVector<Operation *> ops = collectHostOps<Operation *>(getOperation());
    OpPassManager pm = getPipeline();
    if (llvm::any_of(ops, hasTensors) &&
        failed(runPipeline(pm, getOperation())))
      signalPassFailure();
  }
};

struct ManagedBuffersPass
    : PassWrapper<ManagedBuffersPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ManagedBuffersPass)

  explicit ManagedBuffersPass(bool onlyIfNeeded) : onlyIfNeeded(onlyIfNeeded) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<gpu::GPUDialect, memref::MemRefDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (onlyIfNeeded && !needsManagedBuffers(module))
      return;
    IRRewriter rewriter(&getContext());
    if (failed(copyConstants(rewriter)))
      return signalPassFailure();

    for (auto alloc : collectHostOps<memref::AllocOp>(module)) {
      if (hasMemorySpace(alloc))
        continue;
      Block *block = alloc->getBlock();
      if (block->getParent()->hasOneBlock() && block->mightHaveTerminator() &&
          isTemporary(alloc)) {
        rewriter.setInsertionPoint(block->getTerminator());
        memref::DeallocOp::create(rewriter, alloc.getLoc(), alloc);
      }
      rewriter.setInsertionPoint(alloc);
      rewriter.replaceOpWithNewOp<gpu::AllocOp>(
          alloc, alloc.getType(), /*asyncToken=*/Type(), ValueRange(),
          alloc.getDynamicSizes(), alloc.getSymbolOperands(),
          /*hostShared=*/true);
    }

    for (auto dealloc : collectHostOps<memref::DeallocOp>(module)) {
      if (hasMemorySpace(dealloc.getMemref()))
        continue;
      rewriter.setInsertionPoint(dealloc);
      rewriter.replaceOpWithNewOp<gpu::DeallocOp>(
          dealloc, /*asyncToken=*/Type(), ValueRange(), dealloc.getMemref());
    }
  }

  /// Gives kernels a copy of each constant global that they read. Fails if one
  /// uses other memory that only the host reaches.
  LogicalResult copyConstants(IRRewriter &rewriter) {
    SymbolTableCollection symbols;
    SmallVector<memref::GetGlobalOp> constants;
    for (Operation *op : collectHostOps<Operation *>(getOperation())) {
      if (auto alloc = dyn_cast<memref::AllocOp>(op);
          alloc && hasMemorySpace(alloc) && reachesKernel(alloc))
        return emitError(op->getLoc(),
                         "a kernel uses this buffer, so it must be in the "
                         "default memory space");
      if (!isa<memref::AllocaOp, memref::GetGlobalOp>(op) ||
          !reachesKernel(op->getResult(0)))
        continue;
      auto get = dyn_cast<memref::GetGlobalOp>(op);
      if (!get ||
          !symbols
               .lookupNearestSymbolFrom<memref::GlobalOp>(op, get.getNameAttr())
               .getConstant())
        return emitError(op->getLoc(),
                         "a kernel uses this buffer, which only the host "
                         "can reach; use 'memref.alloc'");
      constants.push_back(get);
    }
    for (memref::GetGlobalOp get : constants) {
      rewriter.setInsertionPointAfter(get);
      Value copy =
          memref::AllocOp::create(rewriter, get.getLoc(), get.getType());
      rewriter.replaceAllUsesWith(get.getResult(), copy);
      memref::CopyOp::create(rewriter, get.getLoc(), get, copy);
    }
    return success();
  }

  bool onlyIfNeeded;
};
} // namespace

std::unique_ptr<Pass> tilecast::createBufferizePass() {
  return std::make_unique<BufferizePass>();
}

std::unique_ptr<Pass> tilecast::createManagedBuffersPass(bool onlyIfNeeded) {
  return std::make_unique<ManagedBuffersPass>(onlyIfNeeded);
}
