//===- Apply.cpp - Replacing an op by its kernel --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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
  // The verifier has not seen it if the dialect was loaded after parsing.
  auto config = op->getAttrOfType<ConfigAttr>(configAttrName);
  if (!config)
    return fail(llvm::createStringError("expected a #tilecast.config"));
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

/// Tells bufferization that the tensors behind `buffers` are read up to here.
///
/// It takes a `to_buffer` for the read, but that op is pure: cleanups fold it,
/// merge it and hoist it, and the tensor may then be overwritten in place
/// before the kernel runs. A copy of none of its elements, in a region of its
/// own, stays put, and folds away once it is bufferized.
static void keepAlive(OpBuilder &builder, Location location,
                      ArrayRef<Value> buffers) {
  auto region = scf::ExecuteRegionOp::create(builder, location, TypeRange());
  region.setNoInline(true);
  OpBuilder inner = OpBuilder::atBlockEnd(&region.getRegion().emplaceBlock());
  SmallVector<OpFoldResult> zeros(2, inner.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(2, inner.getIndexAttr(1));
  Value nowhere = memref::AllocOp::create(
      inner, location, MemRefType::get({0, 0}, inner.getF32Type()));
  for (Value buffer : buffers) {
    auto read = buffer.getDefiningOp<bufferization::ToBufferOp>();
    if (!read)
      continue;
    Value nothing = tensor::ExtractSliceOp::create(
        inner, location, read.getTensor(), zeros, zeros, ones);
    bufferization::MaterializeInDestinationOp::create(
        inner, location, /*result=*/Type(), nothing, nowhere,
        /*restrict=*/false, /*writable=*/true);
  }
  scf::YieldOp::create(inner, location);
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

  if (op.hasPureTensorSemantics())
    keepAlive(rewriter, op.getLoc(), buffers);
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
