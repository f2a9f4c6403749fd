//===- Apply.cpp - Replacing an op by its kernel --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilecast/Codegen/Emit.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Dialect/ConfigAttrs.h"

using namespace mlir;
using namespace tilecast;

FailureOr<ScheduledOp> tilecast::scheduleConfiguredOp(Operation *op,
                                                      const Target &target) {
  auto fail = [&](llvm::Error error) -> LogicalResult {
    return emitError(op->getLoc())
           << "cannot tile '" << op->getName()
           << "' as configured: " << toString(std::move(error));
  };
  ScheduledOp scheduled;
  if (llvm::Error error = matchTileable(op).moveInto(scheduled.tileable))
    return fail(std::move(error));
  auto config = op->getAttrOfType<ConfigAttr>(configAttrName);
  if (llvm::Error error =
          scheduleMatmul(scheduled.tileable.problem, config.getValue(), target)
              .moveInto(scheduled.schedule))
    return fail(std::move(error));
  return scheduled;
}

static MemRefType getBufferType(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

/// The result goes to a new buffer, so every tensor keeps its value.
static SmallVector<Value> bufferize(OpBuilder &builder,
                                    const TileableOp &tileable) {
  linalg::MatmulOp op = tileable.op;
  auto read = [&](Value tensor) -> Value {
    return bufferization::ToBufferOp::create(builder, op.getLoc(),
                                             getBufferType(tensor), tensor,
                                             /*read_only=*/true);
  };
  Value initial = op.getOutputs()[0];
  SmallVector<Value> buffers = {
      read(op.getInputs()[0]), read(op.getInputs()[1]),
      memref::AllocOp::create(builder, op.getLoc(), getBufferType(initial),
                              builder.getI64IntegerAttr(64))};
  if (tileable.problem.hasInitialBuffer)
    buffers.push_back(read(initial));
  return buffers;
}

gpu::LaunchOp tilecast::applyTiles(RewriterBase &rewriter,
                                   const ScheduledOp &scheduled) {
  linalg::MatmulOp op = scheduled.tileable.op;
  rewriter.setInsertionPoint(op);
  SmallVector<Value> buffers = op.hasPureTensorSemantics()
                                   ? bufferize(rewriter, scheduled.tileable)
                                   : llvm::to_vector(op->getOperands());
  gpu::LaunchOp launch = plan::emitLaunch(
      rewriter, op.getLoc(), planMatmul(scheduled.schedule), buffers);

  SmallVector<Value> results;
  for (Type type : op->getResultTypes())
    results.push_back(bufferization::ToTensorOp::create(
        rewriter, op.getLoc(), type, buffers[MatmulProblem::Result],
        /*restrict=*/true, /*writable=*/true));
  rewriter.replaceOp(op, results);
  if (Operation *fill = scheduled.tileable.fill; fill && fill->use_empty())
    rewriter.eraseOp(fill);
  return launch;
}
