//===- Selection.cpp - Choosing tiles for the ops of a program ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/Selection.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Dialect/ConfigAttrs.h"
#include "tilecast/Search/TileSpace.h"

#include <map>

using namespace mlir;
using namespace tilecast;

static bool isStructured(Operation *op) {
  return isa<linalg::LinalgOp, linalg::SoftmaxOp>(op);
}

static bool isLoopNest(Operation *op) {
  return isa<affine::AffineForOp, affine::AffineParallelOp, scf::ParallelOp,
             scf::ForallOp>(op);
}

/// Adds the ops under `op` that a user would expect a decision on. A loop
/// around a linalg op is not one: it is the host's.
static void collectOps(Operation *op, bool isInKernelOrNest,
                       SmallVectorImpl<Operation *> &ops) {
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    if (nested == op)
      return WalkResult::advance();
    if (nested->hasAttr(configAttrName) || isStructured(nested)) {
      ops.push_back(nested);
      return WalkResult::skip();
    }
    if (isInKernelOrNest ||
        !(isLoopNest(nested) || isa<gpu::LaunchOp, gpu::GPUModuleOp>(nested)))
      return WalkResult::advance();
    size_t numBefore = ops.size();
    collectOps(nested, /*isInKernelOrNest=*/true, ops);
    if (isLoopNest(nested) && ops.size() == numBefore)
      ops.push_back(nested);
    return WalkResult::skip();
  });
}

namespace {
class Selector {
public:
  Selector(const TimeModel &model, size_t count) : model(model), count(count) {}

  FailureOr<Decision> decide(Operation *op);

private:
  Decision rank(const MatmulProblem &problem, ArrayRef<Config> configs) const;
  const Decision &search(const MatmulProblem &problem);

  const TimeModel &model;
  size_t count;
  /// Programs repeat their shapes.
  std::map<MatmulProblem, Decision> searched;
};
} // namespace

Decision Selector::rank(const MatmulProblem &problem,
                        ArrayRef<Config> configs) const {
  Decision decision;
  if (llvm::Error error = rankConfigs(problem, configs, model, count)
                              .moveInto(decision.ranking))
    decision.reason = toString(std::move(error));
  return decision;
}

const Decision &Selector::search(const MatmulProblem &problem) {
  auto [entry, isNew] = searched.try_emplace(problem);
  if (isNew) {
    auto [m, n, k] = problem.extents;
    entry->second =
        rank(problem, enumerateMatmulConfigs(m, n, k, model.getTarget()));
  }
  return entry->second;
}

FailureOr<Decision> Selector::decide(Operation *op) {
  auto given = op->getAttrOfType<ConfigAttr>(configAttrName);
  if (op->hasAttr(configAttrName) &&
      failed(scheduleConfiguredOp(op, model.getTarget())))
    return failure();
  Decision decision;
  if (llvm::Expected<TileableOp> tileable = matchTileable(op)) {
    decision = given ? rank(tileable->problem, given.getValue())
                     : search(tileable->problem);
    if (decision.isSelected() && tileable->fill)
      decision.fused.push_back(tileable->fill);
  } else {
    decision.reason = toString(tileable.takeError());
  }
  decision.op = op;
  decision.isGiven = given != nullptr;
  return decision;
}

/// Drops the decisions on ops that kernels stand in for at every use.
static void dropFusedOps(std::vector<Decision> &decisions) {
  DenseMap<Operation *, unsigned> timesFused;
  for (const Decision &decision : decisions)
    for (Operation *op : decision.fused)
      ++timesFused[op];
  llvm::erase_if(decisions, [&](const Decision &decision) {
    unsigned times = timesFused.lookup(decision.op);
    return times > 0 && times >= llvm::range_size(decision.op->getUses());
  });
}

FailureOr<std::vector<Decision>>
tilecast::selectTiles(Operation *root, const TimeModel &model, size_t count) {
  SmallVector<Operation *> ops;
  collectOps(root, /*isInKernelOrNest=*/false, ops);
  Selector selector(model, count);
  std::vector<Decision> decisions;
  for (Operation *op : ops)
    if (FailureOr<Decision> decision = selector.decide(op); succeeded(decision))
      decisions.push_back(std::move(*decision));
  if (decisions.size() != ops.size())
    return failure();
  dropFusedOps(decisions);
  return decisions;
}
