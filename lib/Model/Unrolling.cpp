//===- Unrolling.cpp - Which loops the compiler unrolls -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Unrolling.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

/// The instructions up to which a loop is unrolled fully. LLVM allows more
/// where that frees a private array.
static constexpr double fullUnrollSize = 400;
static constexpr double privateUnrollSize = 1200;
/// The same for unrolling in part.
static constexpr double partialUnrollSize = 200;

namespace {
/// What matters to unrolling about some code, once its own loops are unrolled.
struct Shape {
  double size = 0;
  bool hasLoop = false;
  bool hasSlowPath = false;
  bool hasBarrier = false;
  bool usesPrivate = false;
  SmallVector<const cost::Access *> stores;
};

class Planner {
public:
  Planner(const cost::Kernel &kernel, const Target &target) : target(target) {
    for (const cost::Buffer &buffer : kernel.buffers)
      plan.isInRegisters.push_back(buffer.space == cost::MemorySpace::Private);
    Shape shape;
    measure(kernel.body, shape);
    findIndexedBuffers(kernel.body);
  }

  UnrollPlan plan;

private:
  void measure(const cost::Body &body, Shape &shape);
  void measure(const cost::Step &step, Shape &shape);
  void measure(const cost::Loop &loop, Shape &outer);
  void findIndexedBuffers(const cost::Body &body);

  const Target &target;
  SmallVector<sym::Symbol> unrolledCounters;
};
} // namespace

/// Whether `expr` divides by something that is, or is not, a constant.
static bool divides(const sym::Expr &expr, bool byConstant) {
  for (const sym::Term &term : expr.getTerms())
    for (const sym::Atom &atom : term.factors) {
      if (atom.getKind() == sym::AtomKind::FloorDiv &&
          atom.getOperands()[1].isConstant() == byConstant)
        return true;
      if (any_of(atom.getOperands(), [&](const sym::Expr &operand) {
            return divides(operand, byConstant);
          }))
        return true;
    }
  return false;
}

static unsigned getInterleave(const cost::Loop &loop, const Shape &body) {
  // Neither compiler works out the count of a loop with a variable step.
  if (body.hasLoop || body.hasSlowPath || body.hasBarrier || body.size > 64 ||
      divides(loop.count, /*byConstant=*/false))
    return 1;
  // LLVM leaves a loop with a step above one to ptxas, which makes four copies.
  if (divides(loop.count, /*byConstant=*/true))
    return body.size <= 32 ? 4 : 2;
  return body.size <= 8 ? 8 : body.size <= 32 ? 4 : 2;
}

void Planner::measure(const cost::Step &step, Shape &shape) {
  for (const cost::Work &work : step.work) {
    WorkCost cost = getWorkCost(work, target);
    shape.size += cost.usage.issue;
    shape.hasSlowPath |= cost.hasBranch;
    shape.hasBarrier |= work.kind == cost::WorkKind::Barrier ||
                        work.kind == cost::WorkKind::Fence;
  }
  for (const cost::Access &access : step.accesses) {
    shape.size += 2;
    shape.usesPrivate |= access.space == cost::MemorySpace::Private;
    if (access.kind == cost::AccessKind::Store ||
        access.kind == cost::AccessKind::Atomic)
      shape.stores.push_back(&access);
  }
  // A step that costs nothing must still bound the copies made of it.
  shape.size += 0.05;
}

void Planner::measure(const cost::Loop &loop, Shape &outer) {
  Shape body;
  body.size = 0.05;
  measure(loop.body, body);

  LoopPlan result;
  if (std::optional<int64_t> count = loop.count.getInt64()) {
    double limit = body.usesPrivate || !loop.id ? privateUnrollSize
                   : body.hasLoop               ? partialUnrollSize
                                                : fullUnrollSize;
    result.isFull = *count <= 1 || double(*count) * body.size <= limit;
    if (result.isFull)
      result.copies = *count;
    else if (!body.hasLoop && !body.hasSlowPath)
      for (int64_t copies = 2; copies <= 32; ++copies)
        if (*count % copies == 0 && copies * body.size <= partialUnrollSize)
          result.copies = copies;
  }
  if (!result.isFull && result.copies == 1)
    result.interleave = getInterleave(loop, body);

  outer.size += body.size * result.copies * result.interleave;
  outer.size += result.isFull ? 0 : 4;
  outer.hasLoop |= body.hasLoop || !result.isFull;
  outer.hasSlowPath |= body.hasSlowPath;
  outer.hasBarrier |= body.hasBarrier;
  outer.usesPrivate |= body.usesPrivate;
  append_range(outer.stores, body.stores);
  result.hasBarrier = body.hasBarrier;
  result.stores = std::move(body.stores);
  plan.loops[&loop] = std::move(result);
}

void Planner::measure(const cost::Body &body, Shape &shape) {
  for (const cost::Item &item : body.items) {
    if (const auto *step = std::get_if<cost::Step>(&item)) {
      measure(*step, shape);
    } else if (const auto *loop = std::get_if<cost::Loop>(&item)) {
      measure(*loop, shape);
    } else {
      const auto &branch = std::get<cost::Branch>(item);
      shape.size += 3;
      measure(branch.taken, shape);
      measure(branch.otherwise, shape);
    }
  }
}

void Planner::findIndexedBuffers(const cost::Body &body) {
  auto isUnrolled = [&](const sym::Symbol &symbol) {
    return is_contained(unrolledCounters, symbol);
  };
  for (const cost::Item &item : body.items) {
    if (const auto *step = std::get_if<cost::Step>(&item)) {
      for (const cost::Access &access : step->accesses)
        if (plan.isInRegisters[access.buffer] && access.offsetBytes &&
            !all_of(access.offsetBytes->getSymbols(), isUnrolled))
          plan.isInRegisters[access.buffer] = false;
    } else if (const auto *loop = std::get_if<cost::Loop>(&item)) {
      bool isFull = plan.loops[loop].isFull;
      if (isFull)
        unrolledCounters.push_back(loop->index);
      findIndexedBuffers(loop->body);
      if (isFull)
        unrolledCounters.pop_back();
    } else {
      findIndexedBuffers(std::get<cost::Branch>(item).taken);
      findIndexedBuffers(std::get<cost::Branch>(item).otherwise);
    }
  }
}

UnrollPlan model::planUnrolling(const cost::Kernel &kernel,
                                const Target &target) {
  return Planner(kernel, target).plan;
}
