//===- NaiveKernels.cpp - The simplest kernel for a linalg op -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These kernels are the reference that tiled kernels are checked against, and
// the fallback for ops that are not tiled. They share no code with Codegen.
//
//===----------------------------------------------------------------------===//

#include "HostOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/Pass.h"
#include "tilecast/Lowering/Lowering.h"

using namespace mlir;
using namespace tilecast;

namespace {
class NaiveKernelBuilder {
public:
  NaiveKernelBuilder(linalg::LinalgOp op, bool accumulateInF64);

  /// Puts the launch before the op.
  void build();

private:
  void buildThread(Value thread);
  SmallVector<Value> buildBody(ValueRange accumulators);
  SmallVector<Value> getIndices(OpOperand &operand);
  Value load(OpOperand &operand);
  SmallVector<Value> loadOutputs();
  void storeOutputs(ValueRange values);
  Value widen(Value value);
  Value narrow(Value value, Type type);
  Value getConstant(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }

  linalg::LinalgOp op;
  ImplicitLocOpBuilder builder;
  /// The loops that are spread over threads, and those that each thread runs.
  SmallVector<unsigned> threadLoops, serialLoops;
  /// Whether each thread writes one element of each output.
  bool accumulates = true;
  bool widens = false;
  /// By loop.
  SmallVector<Value> sizes, positions;
};
} // namespace

NaiveKernelBuilder::NaiveKernelBuilder(linalg::LinalgOp op,
                                       bool accumulateInF64)
    : op(op), builder(op.getLoc(), op), positions(op.getNumLoops()) {
  SmallVector<AffineMap> outputs;
  for (OpOperand &output : op.getDpsInitsMutable())
    outputs.push_back(op.getMatchingIndexingMap(&output));
  for (auto [index, kind] : llvm::enumerate(op.getIteratorTypesArray())) {
    unsigned loop = index;
    // Threads must not share an element, whatever the iterator type promises.
    auto separates = [&](AffineMap map) {
      return llvm::is_contained(map.getResults(),
                                builder.getAffineDimExpr(loop));
    };
    if (kind == utils::IteratorType::parallel &&
        llvm::all_of(outputs, separates)) {
      threadLoops.push_back(loop);
      continue;
    }
    serialLoops.push_back(loop);
    accumulates &= llvm::none_of(
        outputs, [&](AffineMap map) { return map.isFunctionOfDim(loop); });
  }
  widens = accumulateInF64 && accumulates && !serialLoops.empty();
}

Value NaiveKernelBuilder::widen(Value value) {
  auto type = dyn_cast<FloatType>(value.getType());
  if (!widens || !type || type.getWidth() >= 64)
    return value;
  return arith::ExtFOp::create(builder, builder.getF64Type(), value);
}

Value NaiveKernelBuilder::narrow(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return arith::TruncFOp::create(builder, type, value);
}

SmallVector<Value> NaiveKernelBuilder::getIndices(OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  SmallVector<Value> indices;
  for (AffineExpr expr : map.getResults()) {
    // The positions of loops that are not open yet are never used.
    SmallVector<OpFoldResult> operands;
    for (auto [loop, position] : llvm::enumerate(positions))
      operands.push_back(expr.isFunctionOfDim(loop)
                             ? OpFoldResult(position)
                             : OpFoldResult(builder.getIndexAttr(0)));
    indices.push_back(getValueOrCreateConstantIndexOp(
        builder, builder.getLoc(),
        affine::makeComposedFoldedAffineApply(
            builder, builder.getLoc(),
            AffineMap::get(map.getNumDims(), 0, expr), operands)));
  }
  return indices;
}

Value NaiveKernelBuilder::load(OpOperand &operand) {
  if (op.isScalar(&operand))
    return operand.get();
  return memref::LoadOp::create(builder, operand.get(), getIndices(operand));
}

SmallVector<Value> NaiveKernelBuilder::loadOutputs() {
  return llvm::map_to_vector(op.getDpsInitsMutable(), [&](OpOperand &output) {
    return widen(load(output));
  });
}

void NaiveKernelBuilder::storeOutputs(ValueRange values) {
  for (auto [output, value] : llvm::zip(op.getDpsInitsMutable(), values))
    memref::StoreOp::create(builder,
                            narrow(value, getElementTypeOrSelf(output.get())),
                            output.get(), getIndices(output));
}

/// One iteration. A value is at hand both in its own type and widened; the one
/// that is not used is dead code.
SmallVector<Value> NaiveKernelBuilder::buildBody(ValueRange accumulators) {
  IRMapping own, wide;
  auto getWide = [&](Value value) {
    return wide.contains(value) ? wide.lookup(value)
                                : widen(own.lookupOrDefault(value));
  };
  auto setWide = [&](Value value, Value widened) {
    wide.map(value, widened);
    own.map(value, narrow(widened, value.getType()));
  };

  // The body of `linalg.map` may lack an argument for its output.
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    if (op.isDpsInput(operand))
      own.map(argument, load(*operand));
    else
      setWide(argument,
              accumulators[operand->getOperandNumber() - op.getNumDpsInputs()]);
  }

  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      own.map(index.getResult(), positions[index.getDim()]);
    } else if (widens &&
               isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(
                   inner) &&
               isa<FloatType>(inner.getResult(0).getType())) {
      SmallVector<Value> operands =
          llvm::map_to_vector(inner.getOperands(), getWide);
      Operation *widened =
          builder.create(inner.getLoc(), inner.getName().getIdentifier(),
                         operands, operands.front().getType());
      setWide(inner.getResult(0), widened->getResult(0));
    } else {
      builder.clone(inner, own);
    }
  }
  return llvm::map_to_vector(op.getBlock()->getTerminator()->getOperands(),
                             getWide);
}

void NaiveKernelBuilder::buildThread(Value thread) {
  for (unsigned loop : llvm::reverse(threadLoops)) {
    positions[loop] = arith::RemUIOp::create(builder, thread, sizes[loop]);
    thread = arith::DivUIOp::create(builder, thread, sizes[loop]);
  }
  SmallVector<Value> starts(serialLoops.size(), getConstant(0));
  SmallVector<Value> steps(serialLoops.size(), getConstant(1));
  SmallVector<Value> ends = llvm::map_to_vector(
      serialLoops, [&](unsigned loop) { return sizes[loop]; });
  SmallVector<Value> initial;
  if (accumulates)
    initial = loadOutputs();

  // `buildLoopNest` moves the insertion point of the builder that it is given.
  scf::LoopNest nest = scf::buildLoopNest(
      builder, builder.getLoc(), starts, ends, steps, initial,
      [&](OpBuilder &, Location, ValueRange indices,
          ValueRange accumulators) -> scf::ValueVector {
        for (auto [loop, index] : llvm::zip(serialLoops, indices))
          positions[loop] = index;
        if (accumulates)
          return buildBody(accumulators);
        storeOutputs(buildBody(loadOutputs()));
        return {};
      });
  if (accumulates)
    storeOutputs(nest.results);
}

void NaiveKernelBuilder::build() {
  for (Range range : op.createLoopRanges(builder, builder.getLoc()))
    sizes.push_back(
        getValueOrCreateConstantIndexOp(builder, builder.getLoc(), range.size));
  Value one = getConstant(1), blockSize = getConstant(256), threads = one;
  for (unsigned loop : threadLoops)
    threads = builder.createOrFold<arith::MulIOp>(threads, sizes[loop]);
  // An empty grid cannot be launched.
  Value blocks = builder.createOrFold<arith::DivUIOp>(
      builder.createOrFold<arith::AddIOp>(
          builder.createOrFold<arith::MaxUIOp>(threads, one), getConstant(255)),
      blockSize);

  auto launch =
      gpu::LaunchOp::create(builder, blocks, one, one, blockSize, one, one);
  builder.setInsertionPointToStart(&launch.getBody().front());
  Value thread = arith::AddIOp::create(
      builder,
      arith::MulIOp::create(builder, launch.getBlockIds().x, blockSize),
      launch.getThreadIds().x);
  auto guard = scf::IfOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, thread,
                            threads),
      /*withElseRegion=*/false);
  gpu::TerminatorOp::create(builder);
  builder.setInsertionPointToStart(guard.thenBlock());
  buildThread(thread);

  // A `linalg.index` may also be nested in another op of the body.
  launch.walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(positions[index.getDim()]);
    index.erase();
  });
}

namespace {
struct NaiveKernelsPass
    : PassWrapper<NaiveKernelsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NaiveKernelsPass)

  explicit NaiveKernelsPass(bool accumulateInF64)
      : accumulateInF64(accumulateInF64) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect, gpu::GPUDialect,
                    linalg::LinalgDialect, memref::MemRefDialect,
                    scf::SCFDialect>();
  }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto copy : collectHostOps<memref::CopyOp>(getOperation())) {
      if (!isa<MemRefType>(copy.getSource().getType()) ||
          !isa<MemRefType>(copy.getTarget().getType()))
        continue;
      rewriter.setInsertionPoint(copy);
      rewriter.replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(),
                                                  copy.getTarget());
    }
    // An op inside another one's body is already in a kernel by its turn.
    SmallVector<linalg::LinalgOp> ops =
        collectHostOps<linalg::LinalgOp>(getOperation());
    llvm::erase_if(ops, [](linalg::LinalgOp op) {
      return op->getParentOfType<linalg::LinalgOp>() ||
             !op.hasPureBufferSemantics();
    });
    for (linalg::LinalgOp op : ops) {
      NaiveKernelBuilder(op, accumulateInF64).build();
      op->erase();
    }
  }

  bool accumulateInF64;
};
} // namespace

std::unique_ptr<Pass> tilecast::createNaiveKernelsPass(bool accumulateInF64) {
  return std::make_unique<NaiveKernelsPass>(accumulateInF64);
}
