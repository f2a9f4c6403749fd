//===- SumProblem.h - A sum over a set of integer points ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_SYMBOLIC_SUMPROBLEM_H
#define TILECAST_LIB_SYMBOLIC_SUMPROBLEM_H

#include "Storage.h"

namespace tilecast::sym::detail {

/// An index of a sum, which runs from 0.
struct Variable {
  Symbol symbol;
  /// How many values it takes: never negative, and free of variables. Unset if
  /// only the constraints end it.
  std::optional<Expr> extent;
  /// Whether it was split from another variable to free that from a division,
  /// which merging the two again would undo.
  bool isResidue = false;
};

/// The sum of `weight` over the values of `variables` at which no constraint is
/// negative. Loop bounds and guards are both constraints, so the order of the
/// variables does not matter.
struct SumProblem {
  llvm::SmallVector<Variable, 4> variables;
  llvm::SmallVector<Expr, 4> constraints;
  Expr weight = 1;

  bool varies(const Expr &expr) const;
  bool varies(const Atom &atom) const;
  bool hasOnlyVariables(const Expr &expr) const;
  /// Whether nothing but the variables is symbolic.
  bool isConcrete() const;
  /// The atoms in the weight and the constraints.
  int64_t getSize() const;
  /// The number of points in the box of the extents, if they are constants.
  std::optional<Integer> countPoints() const;

  /// Applies `rewrite` to the weight and to every constraint.
  void transform(llvm::function_ref<Expr(const Expr &)> rewrite);
  /// Removes a variable, and puts `value` in its place.
  void eliminate(unsigned variable, const Expr &value);
  /// Gives a variable a new extent, starting from its old value `start`.
  void restrict(unsigned variable, const Expr &start, const Expr &extent);

  /// Brings the constraints to their plainest form, moves the weight's
  /// conditions among them, and drops variables that have one value. Returns
  /// the factor that it took out, which is free of variables.
  Expr normalize();
  /// Replaces two variables by one if they only occur as `a + extent(a) * b`,
  /// as a thread id and a block id do. Returns whether it found such a pair.
  bool mergeVariables();
  /// Narrows an extent to what the constraints allow; returns whether it did.
  bool tightenExtent();
  /// The independent problems whose sums multiply to this one's.
  llvm::SmallVector<SumProblem, 2> factorize() const;
};

/// Adds up a concrete problem point by point. Nothing if a value overflows.
std::optional<Rational> enumerate(const SumProblem &problem);

/// The sum, which may hold open sums. Nothing if a variable has no bound that
/// could be found.
std::optional<Expr> solve(SumProblem problem);

} // namespace tilecast::sym::detail

#endif // TILECAST_LIB_SYMBOLIC_SUMPROBLEM_H
