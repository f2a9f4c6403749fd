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

#include "BufferFlow.h"
#include "Fixups.h"
#include "HostOps.h"
#include "mlir/Analysis/SliceAnalysis.h"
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
  /// With `inOrder`, one thread makes every access, as the op's loops would.
  NaiveKernelBuilder(linalg::LinalgOp op, bool accumulateInF64, bool inOrder);

  /// Puts the launch before the op.
  void build();

private:
  void planParts();
  void buildLaunch(int64_t threadsPerElement, function_ref<void(Value)> body);
  void takePositions(ArrayRef<unsigned> loops, Value linear);
  void buildThread();
  void buildPart(Value part);
  void buildSumOfParts();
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
  /// A long reduction with few results is cut into parts, a thread for each,
  /// which a second launch joins with `combiner`. It has `length` steps.
  int64_t numParts = 1, length = 1;
  Operation *combiner = nullptr;
  Value parts, element;
  /// By loop.
  SmallVector<Value> sizes, positions;
};
} // namespace

NaiveKernelBuilder::NaiveKernelBuilder(linalg::LinalgOp op,
                                       bool accumulateInF64, bool inOrder)
    : op(op), builder(op.getLoc(), op), positions(op.getNumLoops()) {
  accumulates = !inOrder;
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
    if (!inOrder && kind == utils::IteratorType::parallel &&
        llvm::all_of(outputs, separates)) {
      threadLoops.push_back(loop);
      continue;
    }
    serialLoops.push_back(loop);
    accumulates &= llvm::none_of(
        outputs, [&](AffineMap map) { return map.isFunctionOfDim(loop); });
  }
  widens = accumulateInF64 && accumulates && !serialLoops.empty();
  if (widens)
    planParts();
}

void NaiveKernelBuilder::planParts() {
  constexpr int64_t enoughThreads = 1 << 16, shortestPart = 256;
  SmallVector<Operation *> combiners;
  if (op.hasDynamicShape() || op.getNumDpsInits() != 1 ||
      !matchReduction(op.getRegionOutputArgs(), 0, combiners) ||
      combiners.size() != 1 ||
      !combiners[0]->getResult(0).getType().isIntOrIndexOrFloat() ||
      !arith::getNeutralElement(combiners[0]))
    return;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  auto count = [&](ArrayRef<unsigned> loops) {
    uint64_t product = 1;
    for (unsigned loop : loops)
      product = llvm::SaturatingMultiply<uint64_t>(product, extents[loop]);
    return int64_t(std::min<uint64_t>(product, INT64_MAX));
  };
  combiner = combiners[0];
  length = count(serialLoops);
  int64_t threads = count(threadLoops);
  if (length > enoughThreads / 4 && threads > 0)
    numParts = std::max<int64_t>(
        std::min(enoughThreads / threads, length / shortestPart), 1);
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

/// Sets the positions of `loops` from the digits of `linear`.
void NaiveKernelBuilder::takePositions(ArrayRef<unsigned> loops, Value linear) {
  for (unsigned loop : llvm::reverse(loops)) {
    positions[loop] = arith::RemUIOp::create(builder, linear, sizes[loop]);
    linear = arith::DivUIOp::create(builder, linear, sizes[loop]);
  }
}

void NaiveKernelBuilder::buildPart(Value part) {
  Value identity = widen(
      arith::ConstantOp::create(builder, *arith::getNeutralElement(combiner)));
  auto loop = scf::ForOp::create(
      builder, part, getConstant(length), getConstant(numParts), identity,
      [&](OpBuilder &, Location, Value step, ValueRange accumulators) {
        takePositions(serialLoops, step);
        scf::YieldOp::create(builder, buildBody(accumulators));
      });
  memref::StoreOp::create(builder, loop.getResult(0), parts,
                          ValueRange{element, part});
}

void NaiveKernelBuilder::buildSumOfParts() {
  auto loop = scf::ForOp::create(
      builder, getConstant(0), getConstant(numParts), getConstant(1),
      loadOutputs(), [&](OpBuilder &, Location, Value part, ValueRange sum) {
        Value term =
            memref::LoadOp::create(builder, parts, ValueRange{element, part});
        scf::YieldOp::create(builder,
                             builder
                                 .create(builder.getLoc(),
                                         combiner->getName().getIdentifier(),
                                         {sum[0], term}, term.getType())
                                 ->getResults());
      });
  storeOutputs(loop.getResults());
}

void NaiveKernelBuilder::buildThread() {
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
  if (numParts == 1)
    return buildLaunch(1, [&](Value) { buildThread(); });

  Type type = combiner->getResult(0).getType();
  if (type.isFloat() && type.getIntOrFloatBitWidth() < 64)
    type = builder.getF64Type();
  int64_t elements = 1;
  for (unsigned loop : threadLoops)
    elements *= op.getStaticLoopRanges()[loop];
  parts = memref::AllocOp::create(builder,
                                  MemRefType::get({elements, numParts}, type));
  buildLaunch(numParts, [&](Value part) { buildPart(part); });
  buildLaunch(1, [&](Value) { buildSumOfParts(); });
  memref::DeallocOp::create(builder, parts);
}

/// `body` is given the thread's number among those of its element.
void NaiveKernelBuilder::buildLaunch(int64_t threadsPerElement,
                                     function_ref<void(Value)> body) {
  OpBuilder::InsertionGuard restore(builder);
  Value one = getConstant(1), blockSize = getConstant(256);
  Value threads = getConstant(threadsPerElement);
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
  Value shares = getConstant(threadsPerElement);
  element = builder.createOrFold<arith::DivUIOp>(thread, shares);
  takePositions(threadLoops, element);
  body(builder.createOrFold<arith::RemUIOp>(thread, shares));

  // A `linalg.index` may also be nested in another op of the body.
  launch.walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(positions[index.getDim()]);
    index.erase();
  });
}

/// The host's numbers for memory spaces mean other things in a kernel. Those of
/// shared and private memory stay, to be reported.
static void castMemorySpacesAway(Operation *op) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(operand.get().getType());
    if (type && type.getMemorySpace() && isHostMemorySpace(type))
      operand.set(memref::MemorySpaceCastOp::create(
          builder, op->getLoc(), withoutMemorySpace(type), operand.get()));
  }
}

namespace {
struct NaiveKernelsPass
    : PassWrapper<NaiveKernelsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NaiveKernelsPass)

  explicit NaiveKernelsPass(bool accumulateInF64)
      : accumulateInF64(accumulateInF64) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect, gpu::GPUDialect,
                    linalg::LinalgDialect, math::MathDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    convertCopiesToLinalg(getOperation());
    for (auto softmax : collectHostOps<linalg::SoftmaxOp>(getOperation()))
      expandSoftmax(softmax, accumulateInF64);
    // An op inside another one's body is already in a kernel by its turn.
    SmallVector<linalg::LinalgOp> ops =
        collectHostOps<linalg::LinalgOp>(getOperation());
    llvm::erase_if(ops, [](linalg::LinalgOp op) {
      return op->getParentOfType<linalg::LinalgOp>() ||
             !op.hasPureBufferSemantics();
    });
    BufferFlow flow(getOperation());
    for (linalg::LinalgOp op : ops) {
      bool inOrder = mustRunInOrder(op, flow);
      castMemorySpacesAway(op);
      NaiveKernelBuilder(op, accumulateInF64, inOrder).build();
      op->erase();
    }
  }

  bool accumulateInF64;
};
} // namespace

std::unique_ptr<Pass> tilecast::createNaiveKernelsPass(bool accumulateInF64) {
  return std::make_unique<NaiveKernelsPass>(accumulateInF64);
}
