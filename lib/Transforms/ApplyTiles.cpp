//===- ApplyTiles.cpp - Turning configured ops into launches --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Dialect/ConfigAttrs.h"
#include "tilecast/Dialect/TargetResolution.h"
#include "tilecast/Transforms/TilePasses.h"

namespace tilecast {
#define GEN_PASS_DEF_APPLYTILESPASS
#include "tilecast/Transforms/TilePasses.h.inc"
} // namespace tilecast

using namespace mlir;
using namespace tilecast;

namespace {
struct ApplyTiles : tilecast::impl::ApplyTilesPassBase<ApplyTiles> {
  using Base::Base;

  void runOnOperation() override {
    llvm::Expected<Target> gpu = resolveTarget(getOperation(), target);
    if (!gpu) {
      emitError(getOperation().getLoc()) << toString(gpu.takeError());
      return signalPassFailure();
    }

    // Check every op before changing any.
    SmallVector<FailureOr<ScheduledOp>, 0> ops;
    getOperation().walk([&](Operation *op) {
      if (op->hasAttr(configAttrName))
        ops.push_back(scheduleConfiguredOp(op, *gpu));
    });
    if (llvm::any_of(ops, failed))
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    for (const FailureOr<ScheduledOp> &scheduled : ops)
      applyTiles(rewriter, *scheduled);
  }
};
} // namespace
