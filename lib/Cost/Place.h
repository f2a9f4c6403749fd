//===- Place.h - Where in a kernel something runs -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_COST_PLACE_H
#define TILECAST_LIB_COST_PLACE_H

#include "tilecast/Cost/Counts.h"
#include "tilecast/Symbolic/Accumulator.h"

namespace tilecast::cost {

/// The loops and conditions around a body.
struct Place {
  llvm::SmallVector<sym::Iteration, 8> loops;
  /// The probability that the body runs, at one point of the loops.
  Expr guard = 1;

  Place within(const sym::Iteration &loop) const;
  Place within(const Expr &condition) const;
  /// How often the body runs in all.
  Expr countRuns() const { return sym::sumOver(loops, guard); }
};

/// One thread's share of what `group` threads do once.
Expr getShare(unsigned group, const Signature &kernel);

/// The probability that a branch is not taken.
Expr getOtherwise(const Expr &condition, const Expr &chance);

inline bool isEmpty(const Body &body) {
  return body.items.empty() && body.indexOps == 0;
}

/// A running sum of counts.
class CountsSum {
public:
  void add(const Expr &runs, const Counts &own);
  /// Adds `own`, which may depend on thread ids, for each run at `place`.
  void add(const Place &place, const Counts &own);
  Counts get() const;

private:
  PerMetric<sym::Accumulator> sums;
};

/// Puts values into the expressions of a tree. The ids and loop counters get
/// the narrower ranges that follow, so that guards and wraps simplify away.
class Substitution {
public:
  enum class Values : uint8_t { Given, GivenAndAssumed };
  Substitution(const Signature &kernel, const Binding &binding, Values values);

  /// The kernel's launch sizes, with the values put in.
  const Signature &getSizes() const { return sizes; }

  Expr apply(const Expr &expr) const;
  /// Must see each loop before the expressions inside it.
  sym::Iteration apply(const sym::Iteration &loop);
  Assumption apply(const Assumption &assumption);

private:
  const Binding &binding;
  Values values;
  Signature sizes;
  llvm::StringMap<Expr> indices;
};

/// Whether `assumption` provably holds for every thread of `kernel`.
bool holds(const Assumption &assumption, const Signature &kernel);

} // namespace tilecast::cost

#endif // TILECAST_LIB_COST_PLACE_H
