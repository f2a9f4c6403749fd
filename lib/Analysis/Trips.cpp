//===- Trips.cpp - When a loop's condition first fails --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Trips.h"

using namespace tilecast;
using namespace tilecast::analysis;
using sym::Atom;
using sym::AtomKind;

namespace {
/// Solves one factor of a condition.
struct FactorSolver {
  const sym::Symbol &counter;
  TreeBuilder &tree;

  /// For `offset + slope * counter >= 0`, which falls.
  Expr solveLinear(const Expr &offset, const Expr &slope) const {
    return sym::max(sym::ceilDiv(offset + 1, tree.assumePositive(-slope)), 0);
  }

  /// For `distance != 0`, given as the operand of its indicator.
  std::optional<Expr> solveInequality(const Expr &operand) const {
    if (operand.getTerms().size() != 1 || !operand.getConstantTerm().isZero())
      return std::nullopt;
    const sym::Term &term = operand.getTerms().front();
    if (term.coefficient != -1 || term.factors.size() != 2 ||
        term.factors[0].getKind() != AtomKind::Indicator)
      return std::nullopt;
    const Expr &distance = term.factors[0].getOperands()[0];
    auto parts = sym::getCoefficients(distance, counter);
    if (sym::isEqual(distance, 0) != -operand || !parts || parts->size() != 2)
      return std::nullopt;
    // The counter must reach the root, and not step over it.
    bool falls = (*parts)[1].getRange().isAtMost(-1) ||
                 (!(*parts)[1].isConstant() &&
                  (*parts)[1].getTerms().front().coefficient.isNegative());
    Expr way = falls ? (*parts)[0] : -(*parts)[0];
    Expr step = tree.assumePositive(falls ? -(*parts)[1] : (*parts)[1]);
    tree.assume(way, sym::Range::atLeast(0));
    tree.assume(sym::mod(way, step), {0, 0});
    return sym::max(sym::floorDiv(way, step), 0);
  }

  /// The shift for each trip, if `atom` is 2 to a multiple of the counter.
  std::optional<Expr> getShift(const Atom &atom) const {
    if (atom.getKind() != AtomKind::Pow2)
      return std::nullopt;
    auto parts = sym::getCoefficients(atom.getOperands()[0], counter);
    if (!parts || parts->size() != 2 || !(*parts)[0].isZero() ||
        !(*parts)[1].getRange().isAtLeast(1))
      return std::nullopt;
    return (*parts)[1];
  }

  /// For `operand >= 0`, where the counter doubles or halves a value.
  std::optional<Expr> solveGeometric(const Expr &operand) const {
    for (const sym::Term &term : operand.getTerms()) {
      for (const Atom &atom : term.factors) {
        bool isQuotient = atom.getKind() == AtomKind::FloorDiv;
        const Atom *power =
            isQuotient ? atom.getOperands()[1].getAtom() : &atom;
        std::optional<Expr> shift = power ? getShift(*power) : std::nullopt;
        if (!shift)
          continue;
        // floor(x / p) + rest >= 0 is x + rest * p >= 0.
        Expr linear = operand;
        if (isQuotient)
          linear = atom.getOperands()[0] + (operand - atom) * *power;
        auto parts = sym::getCoefficients(linear, *power);
        if (!parts || parts->size() != 2 || (*parts)[1].getRange().isAtLeast(0))
          return std::nullopt;
        Expr largestPower =
            sym::floorDiv((*parts)[0], tree.assumePositive(-(*parts)[1]));
        return sym::ceilDiv(sym::bitWidth(largestPower), *shift);
      }
    }
    return std::nullopt;
  }

  /// Tries the first values of the counter, which is enough for any shift.
  std::optional<Expr> solveByTrying(const Expr &factor) const {
    constexpr int64_t maxTries = 130;
    for (int64_t trip = 0; trip < maxTries; ++trip) {
      Expr value = factor.substitute(counter, trip);
      if (!value.isConstant())
        break;
      if (value.isZero())
        return trip;
    }
    return std::nullopt;
  }
};
} // namespace

Trips analysis::solveTrips(const Expr &condition, const sym::Symbol &counter,
                           TreeBuilder &tree) {
  if (condition.isConstant())
    return {condition.isZero() ? std::optional<Expr>(0) : std::nullopt};
  if (condition.getTerms().size() != 1 || !condition.getConstantTerm().isZero())
    return {std::nullopt, false};

  FactorSolver solver{counter, tree};
  Trips trips;
  // The factors that hold for ever if they hold at first.
  Expr starts = 1;
  for (const Atom &factor : condition.getTerms().front().factors) {
    if (hasData(factor) || factor.getKind() != AtomKind::Indicator) {
      trips.isExact = false;
      continue;
    }
    const Expr &operand = factor.getOperands()[0];
    auto parts = sym::getCoefficients(operand, counter);
    bool isLinear = parts && parts->size() <= 2;
    if (isLinear &&
        (parts->size() == 1 || (*parts)[1].getRange().isAtLeast(0))) {
      starts *= sym::isNonNegative((*parts)[0]);
      continue;
    }
    std::optional<Expr> bound =
        isLinear ? solver.solveLinear((*parts)[0], (*parts)[1])
                 : solver.solveInequality(operand);
    if (!bound)
      bound = solver.solveByTrying(factor);
    if (!bound)
      bound = solver.solveGeometric(operand);
    if (bound)
      trips.bound = trips.bound ? sym::min(*trips.bound, *bound) : *bound;
    else
      trips.isExact = false;
  }
  if (starts.isZero())
    return {Expr(0)};
  if (trips.bound)
    trips.bound = *trips.bound * starts;
  return trips;
}
