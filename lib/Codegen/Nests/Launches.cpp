//===- Launches.cpp - Building the launches of a nest ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Grids and blocks have one dimension, which the kernel takes apart, so a band
// may have any number of axes. Along an axis, a thread's iterations lie a
// block's width apart, so that neighbouring threads stay neighbours in each.
//
//===----------------------------------------------------------------------===//

#include "BodyEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "tilecast/Codegen/Nest.h"
#include "tilecast/Dialect/ConfigAttrs.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::nests;

namespace {
class LaunchBuilder {
public:
  /// `capture` gives the stand-in for a value from outside the band's loops.
  LaunchBuilder(const OpBuilder &at, const Band &band, Analysis &analysis,
                const Config &config, function_ref<Value(Value)> capture);

  void build(const Target &target);

private:
  Value getOnHost(Value value);
  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  Value multiplyAdd(Value a, Value b, Value c) {
    return builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(a, b), c);
  }
  Value countBlocks(unsigned axis);
  SmallVector<Value> takeApart(Value id, ArrayRef<Value> counts);
  void enterAxis(unsigned axis, const Bounds &bounds, Value position);
  void buildKernel(ArrayRef<Value> blockCounts);

  ImplicitLocOpBuilder builder;
  const Band &band;
  Analysis &analysis;
  function_ref<Value(Value)> capture;
  /// By axis.
  Tile block, threads;
  gpu::LaunchOp launch;
  IRMapping onHost;
  SmallVector<Iteration, 1> iterations;
};
} // namespace

LaunchBuilder::LaunchBuilder(const OpBuilder &at, const Band &band,
                             Analysis &analysis, const Config &config,
                             function_ref<Value(Value)> capture)
    : builder(band.getRoot()->getLoc(), at), band(band), analysis(analysis),
      capture(capture) {
  for (size_t i = band.position; i < band.position + band.axes.size(); ++i) {
    block.push_back(config.block[i]);
    threads.push_back(block.back() /
                      (config.thread.empty() ? 1 : config.thread[i]));
  }
}

/// `value` must be invariant in the band.
Value LaunchBuilder::getOnHost(Value value) {
  if (Value known = onHost.lookupOrNull(value))
    return known;
  if (!isInside(value, band.getRoot())) {
    onHost.map(value, capture(value));
  } else {
    for (Value operand : value.getDefiningOp()->getOperands())
      getOnHost(operand);
    OpBuilder host = launch ? OpBuilder(launch) : builder;
    host.clone(*value.getDefiningOp(), onHost);
  }
  return onHost.lookup(value);
}

/// At least 1, as a grid cannot be empty.
Value LaunchBuilder::countBlocks(unsigned axis) {
  auto emitPositive = [&](const Expr &expr) {
    return analysis.indices.emit(builder, sym::max(expr, 1),
                                 [&](Value value) { return getOnHost(value); });
  };
  Value last = builder.createOrFold<arith::SubIOp>(
      emitPositive(band.axes[axis].span), constant(1));
  last = builder.createOrFold<arith::DivUIOp>(
      last, emitPositive(band.axes[axis].step));
  last = builder.createOrFold<arith::DivUIOp>(last, constant(block[axis]));
  return builder.createOrFold<arith::AddIOp>(last, constant(1));
}

SmallVector<Value> LaunchBuilder::takeApart(Value id, ArrayRef<Value> counts) {
  SmallVector<Value> parts(counts.size(), constant(0));
  SmallVector<unsigned> order = llvm::filter_to_vector(
      band.order, [&](unsigned axis) { return !isOneInteger(counts[axis]); });
  for (unsigned axis : order) {
    if (axis == order.back()) {
      parts[axis] = id;
      break;
    }
    Value count = counts[axis];
    if (std::optional<int64_t> known = getConstantIntValue(count))
      count = constant(*known);
    parts[axis] = builder.createOrFold<arith::RemUIOp>(id, count);
    id = builder.createOrFold<arith::DivUIOp>(id, count);
  }
  return parts;
}

/// Leaves out the threads beyond the loop's end, and gives each of the others
/// its iterations, from the one numbered `position`.
void LaunchBuilder::enterAxis(unsigned axis, const Bounds &bounds,
                              Value position) {
  std::optional<int64_t> trips = band.axes[axis].getTrips();
  bool isFull = trips && *trips > 0 && *trips % block[axis] == 0;
  auto isInRange = [&](Value counter) {
    return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt,
                                               counter, bounds.upper);
  };
  Value first = multiplyAdd(position, bounds.step, bounds.lower);
  if (!isFull) {
    auto guard =
        scf::IfOp::create(builder, isInRange(first), /*withElseRegion=*/false);
    builder.setInsertionPointToStart(guard.thenBlock());
  }
  SmallVector<Value> counters = {first};
  for (int64_t next = threads[axis]; next < block[axis];
       next += threads[axis]) {
    Value counter = multiplyAdd(constant(next), bounds.step, first);
    counters.push_back(isFull ? counter
                              : builder.createOrFold<arith::SelectOp>(
                                    isInRange(counter), counter, first));
  }
  SmallVector<Iteration, 1> outer = std::exchange(iterations, {});
  for (const Iteration &iteration : outer) {
    for (Value counter : counters) {
      iterations.push_back(iteration);
      iterations.back().values.map(band.axes[axis].counter, counter);
    }
  }
}

void LaunchBuilder::buildKernel(ArrayRef<Value> blockCounts) {
  SmallVector<Value> blockIds = takeApart(launch.getBlockIds().x, blockCounts);
  SmallVector<Value> threadIds = takeApart(
      launch.getThreadIds().x,
      llvm::map_to_vector(threads, [&](int64_t n) { return constant(n); }));

  auto lookup = [&](Value value) { return getOnHost(value); };
  BodyEmitter emitter(builder, launch, band, analysis, lookup);
  for (unsigned axis = 0; axis < band.axes.size();) {
    Operation *loop = band.axes[axis].loop;
    builder.setLoc(loop->getLoc());
    for (const Bounds &bounds : emitter.emitBounds(loop, iterations.front())) {
      enterAxis(
          axis, bounds,
          multiplyAdd(blockIds[axis], constant(block[axis]), threadIds[axis]));
      ++axis;
    }
    if (axis == band.axes.size() && band.ops.empty())
      return;
    Operation *next =
        axis < band.axes.size() ? band.axes[axis].loop : band.ops.front();
    for (Operation *op = &next->getBlock()->front(); op != next;
         op = op->getNextNode())
      if (analysis.repeatable.contains(op))
        emitter.emit(op, iterations);
  }
  for (Operation *op : band.ops)
    emitter.emit(op, iterations);
}

void LaunchBuilder::build(const Target &target) {
  Value one = constant(1), blocks = one;
  Operation *first = one.getDefiningOp();
  SmallVector<Value> blockCounts;
  for (unsigned axis = 0; axis < band.axes.size(); ++axis) {
    blockCounts.push_back(countBlocks(axis));
    blocks = builder.createOrFold<arith::MulIOp>(blockCounts.back(), blocks);
  }
  // Too large a grid must fail to launch, and not wrap around in 32 bits.
  if (!getConstantIntValue(blocks))
    blocks = arith::MinUIOp::create(builder, blocks,
                                    constant(target.maxGridSize[0] + 1));

  Iteration &start = iterations.emplace_back();
  for (const Register &kept : band.registers) {
    Value value;
    if (!kept.element.isWrite)
      value = memref::LoadOp::create(
          builder, getOnHost(kept.element.memref),
          SmallVector<Value>(kept.element.subscripts->size(), constant(0)));
    start.registers.push_back(value);
  }

  Value size = constant(llvm::product_of(threads));
  launch = gpu::LaunchOp::create(builder, blocks, one, one, size, one, one);
  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
  buildKernel(blockCounts);

  // Folding leaves constants behind, and not every repeatable op is needed.
  auto eraseIfDead = [](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  };
  launch.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(eraseIfDead);
  for (Operation *op = launch->getPrevNode(); op != first;)
    eraseIfDead(std::exchange(op, op->getPrevNode()));
}

void Nest::getDependentDialects(DialectRegistry &registry) {
  registry
      .insert<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect,
              memref::MemRefDialect, scf::SCFDialect, vector::VectorDialect>();
}

DetachedLaunch Nest::detach(unsigned launch, const Config &config,
                            const Target &target) const {
  OpBuilder builder(analysis->nest->getContext());
  Location location = analysis->nest->getLoc();
  DetachedLaunch detached{
      func::FuncOp::create(location, "nest", builder.getFunctionType({}, {}))};
  Block *entry = detached.function->addEntryBlock();
  builder.setInsertionPointToStart(entry);
  builder.setInsertionPoint(func::ReturnOp::create(builder, location));
  auto capture = [&](Value value) -> Value {
    detached.arguments.push_back(analysis->guesses.getArgument(value));
    return entry->addArgument(value.getType(), value.getLoc());
  };
  LaunchBuilder(builder, analysis->bands[launch], *analysis, config, capture)
      .build(target);
  detached.function->setType(
      builder.getFunctionType(entry->getArgumentTypes(), {}));
  return detached;
}

void Nest::apply(RewriterBase &rewriter, const Config &config,
                 const Target &target) const {
  Operation *nest = analysis->nest;
  rewriter.modifyOpInPlace(nest, [&] { nest->removeAttr(configAttrName); });
  llvm::SetVector<Operation *> roots;
  for (const Band &band : analysis->bands) {
    LaunchBuilder(OpBuilder(band.getRoot()), band, *analysis, config,
                  [](Value value) { return value; })
        .build(target);
    roots.insert(band.getRoot());
  }
  for (Operation *root : roots)
    rewriter.eraseOp(root);
}
