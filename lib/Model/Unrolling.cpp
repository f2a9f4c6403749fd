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
  /// What its own offsets and conditions add, before LLVM simplifies them.
  double indexSize = 0;
  bool hasBranch = false;
  bool hasLoop = false;
  bool hasSlowPath = false;
  bool hasBarrier = false;
  bool hasShuffle = false;
  bool usesPrivate = false;
  /// The first of its own accesses.
  const cost::Access *access = nullptr;
  SmallVector<const cost::Access *> stores;
};

class Planner {
public:
  Planner(const cost::Kernel &kernel, const Target &target)
      : target(target), isNarrow(hasNarrowIndices(kernel)) {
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
  bool isNarrow;
  SmallVector<sym::Symbol> unrolledCounters;
};
} // namespace

/// The functions in `expr`, such as comparisons and divisions, that vary.
static double countIndexOps(const sym::Expr &expr) {
  double count = 0;
  for (const sym::Term &term : expr.getTerms())
    for (const sym::Atom &atom : term.factors)
      if (!atom.getOperands().empty() && atom.dependsOn(sym::SymbolKind::Index))
        count += 2;
  return count;
}

/// The step of a loop as it was written, which its count is a quotient by.
static sym::Expr findStep(const sym::Expr &count) {
  for (const sym::Term &term : count.getTerms()) {
    const sym::Atom &atom = term.factors[0];
    if (term.factors.size() > 1)
      continue;
    if (atom.getKind() == sym::AtomKind::FloorDiv)
      return atom.getOperands()[1];
    if (atom.getKind() == sym::AtomKind::Max)
      for (const sym::Expr &operand : atom.getOperands())
        if (sym::Expr step = findStep(operand); step != 1)
          return step;
  }
  return 1;
}

/// Whether an offset moves with the loop's counter, but not by `step`. Then the
/// count was a quotient to begin with.
static bool ignoresStep(const cost::Access *access, const cost::Loop &loop,
                        const sym::Expr &step) {
  if (!access->offsetBytes || !access->offsetBytes->dependsOn(loop.index))
    return false;
  return any_of(step.getSymbols(), [&](const sym::Symbol &symbol) {
    return !access->offsetBytes->dependsOn(symbol);
  });
}

static Interleave getInterleave(const cost::Loop &loop, const Shape &body,
                                bool isNarrow) {
  if (body.hasLoop || body.hasSlowPath || body.hasBarrier || body.hasShuffle ||
      body.size > 64)
    return {};
  sym::Expr step = findStep(loop.count);
  if (body.access && ignoresStep(body.access, loop, step))
    step = 1;
  // Neither compiler works out the count of a loop with a variable step.
  if (!step.isConstant())
    return {};
  // Few guarded runs are not worth it to ptxas.
  if (step != 1 && body.hasBranch && loop.count.getRange().isAtMost(16))
    return {};
  // LLVM leaves a loop with a step above one to ptxas, which makes four copies.
  if (step != 1)
    return {body.size <= 20 ? 4u : 2u, 2};
  // LLVM makes up to eight, and ptxas more of those.
  unsigned copies = body.size <= 8 ? 8 : body.size <= 20 ? 4 : 2;
  return {body.size <= 12 ? 2 * copies : copies,
          isNarrow ? std::min(copies, 4u) : copies};
}

void Planner::measure(const cost::Step &step, Shape &shape) {
  for (const cost::Work &work : step.work) {
    WorkCost cost = getWorkCost(work, target);
    shape.size += cost.usage.issue;
    shape.hasSlowPath |= cost.hasBranch;
    shape.hasShuffle |= work.kind == cost::WorkKind::Shuffle;
    shape.hasBarrier |= work.kind == cost::WorkKind::Barrier ||
                        work.kind == cost::WorkKind::Fence;
  }
  for (const cost::Access &access : step.accesses) {
    shape.size += 2;
    if (access.offsetBytes)
      shape.indexSize += countIndexOps(*access.offsetBytes);
    shape.access = shape.access ? shape.access : &access;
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
    result.isFull =
        *count <= 1 || double(*count) * (body.size + body.indexSize) <= limit;
    if (result.isFull)
      result.copies = *count;
    else if (!body.hasLoop && !body.hasSlowPath)
      for (int64_t copies = 2; copies <= 32; ++copies)
        if (*count % copies == 0 &&
            copies * (body.size + body.indexSize) <= partialUnrollSize)
          result.copies = copies;
  }
  if (!result.isFull && result.copies == 1)
    result.interleave = getInterleave(loop, body, isNarrow);

  outer.size += body.size * result.copies * result.interleave.least;
  outer.size += result.isFull ? 0 : 4;
  outer.hasLoop |= body.hasLoop || !result.isFull;
  outer.hasSlowPath |= body.hasSlowPath;
  outer.hasBarrier |= body.hasBarrier;
  outer.hasShuffle |= body.hasShuffle;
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
      shape.indexSize += countIndexOps(branch.condition);
      shape.hasBranch = true;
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
