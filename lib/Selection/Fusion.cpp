//===- Fusion.cpp - Decides which ops share a kernel ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <set>

using namespace mlir;
using namespace tilecast;
using llvm::Expected;

/// The ops of `kernel` but for its anchor, and `added`.
static SmallVector<Operation *> getOthers(const FusedGroup &kernel,
                                          ArrayRef<Operation *> added) {
  auto others = llvm::to_vector(kernel.group.members);
  llvm::erase(others, kernel.group.anchor);
  llvm::append_range(others, added);
  return others;
}

/// The op's iterations, with some large number for each dynamic loop.
static double getSize(Operation *op) {
  constexpr double dynamicExtent = 1024;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  SmallVector<int64_t> extents =
      structured
          ? structured.getStaticLoopRanges()
          : llvm::to_vector(
                cast<ShapedType>(op->getOperand(0).getType()).getShape());
  double size = 1;
  for (int64_t extent : extents)
    size *= ShapedType::isDynamic(extent) ? dynamicExtent
                                          : static_cast<double>(extent);
  return size;
}

/// Fills need no group: a kernel makes their values by itself.
bool Fuser::isFree(Operation *op, const FusedGroup &kernel) const {
  return op && op->getBlock() == kernel.group.anchor->getBlock() &&
         !taken.contains(op) && isElementwise(op) && !isa<linalg::FillOp>(op);
}

bool Fuser::addIfLegal(Operation *op, Ops &added, FusedGroup &kernel) {
  added.push_back(op);
  llvm::Error error = ranker.getMatcher()
                          .match(kernel.group.anchor, getOthers(kernel, added))
                          .takeError();
  if (!error)
    return true;
  added.pop_back();
  if (llvm::none_of(kernel.decisions, [&](const FusionDecision &decision) {
        return decision.ops.front() == op;
      }))
    kernel.decisions.push_back({{op}, false, toStringWithoutConsuming(error)});
  consumeError(std::move(error));
  return false;
}

/// As one kernel if they can be, or each by itself, whichever is faster.
double Fuser::computeTimeApartUs(ArrayRef<Operation *> ops) {
  auto getTimeUs = [&](Operation *anchor, ArrayRef<Operation *> others) {
    auto ranked = llvm::expectedToOptional(ranker.rank(anchor, others));
    return ranked ? ranked->getTimeUs()
                  : std::numeric_limits<double>::infinity();
  };
  double timeUs = 0;
  for (Operation *op : ops)
    timeUs += getTimeUs(op, {});
  if (ops.size() == 1)
    return timeUs;
  return std::min(timeUs, getTimeUs(ops.front(), ops.drop_front()));
}

void Fuser::fuseIfFaster(const Ops &added, FusedGroup &kernel) {
  if (added.empty())
    return;
  FusionDecision &decision = kernel.decisions.emplace_back();
  decision.ops.assign(added.begin(), added.end());
  Expected<RankedGroup> fused =
      ranker.rank(kernel.group.anchor, getOthers(kernel, added));
  if (!fused) {
    decision.obstacle = toString(fused.takeError());
    return;
  }
  decision.fusedUs = fused->getTimeUs();
  decision.apartUs = kernel.getTimeUs() + computeTimeApartUs(added);
  // An op that would be declined by itself, as its constraints may ask, is.
  if (std::isinf(decision.apartUs)) {
    decision = {decision.ops, false, "an op has no kernel of its own"};
    return;
  }
  decision.isFused = decision.fusedUs <= decision.apartUs;
  if (!decision.isFused)
    return;
  static_cast<RankedGroup &>(kernel) = std::move(*fused);
  taken.insert_range(added);
}

void Fuser::fuseConsumers(FusedGroup &kernel) {
  Ops added;
  Operation *anchor = kernel.group.anchor;
  if (anchor->getNumResults() == 0) {
    // On memrefs, only the very next ops can follow.
    for (Operation *op = anchor; (op = op->getNextNode());) {
      if (isMemoryEffectFree(op) || isa<memref::AllocOp>(op))
        continue;
      if (!isFree(op, kernel) || !addIfLegal(op, added, kernel))
        break;
    }
    return fuseIfFaster(added, kernel);
  }

  auto isBefore = [](Operation *a, Operation *b) {
    return a->isBeforeInBlock(b);
  };
  std::set<Operation *, decltype(isBefore)> users(isBefore);
  auto addUsers = [&](Operation *op) {
    for (Operation *user : op->getUsers())
      if (isFree(user, kernel))
        users.insert(user);
  };
  for (addUsers(anchor); !users.empty();) {
    Operation *op = users.extract(users.begin()).value();
    if (addIfLegal(op, added, kernel))
      addUsers(op);
  }
  fuseIfFaster(added, kernel);
}

Operation *Fuser::findProducer(ArrayRef<Operation *> users, Operation *limit,
                               const FusedGroup &kernel) const {
  Operation *last = nullptr;
  for (Operation *user : users)
    for (Value operand : user->getOperands())
      if (Operation *op = operand.getDefiningOp();
          isFree(op, kernel) && op->isBeforeInBlock(limit) &&
          (!last || last->isBeforeInBlock(op)))
        last = op;
  return last;
}

/// From last to first, so that an op's users have been seen before it.
void Fuser::addProducers(Ops users, double leastSize, Ops &added,
                         FusedGroup &kernel) {
  for (Operation *op = users.back(); (op = findProducer(users, op, kernel));)
    if (getSize(op) >= leastSize && addIfLegal(op, added, kernel))
      users.push_back(op);
}

void Fuser::fuseProducers(FusedGroup &kernel) {
  Ops added;
  addProducers(llvm::to_vector(kernel.group.members),
               getSize(kernel.group.anchor), added, kernel);
  fuseIfFaster(added, kernel);

  DenseSet<Operation *> offered(added.begin(), added.end());
  for (Operation *op = kernel.group.members.back();
       (op = findProducer(kernel.group.members, op, kernel));) {
    added.clear();
    if (offered.contains(op) || !addIfLegal(op, added, kernel))
      continue;
    addProducers({op}, getSize(op), added, kernel);
    fuseIfFaster(added, kernel);
  }
}
