//===- Sum.cpp - Sums over ranges -----------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Symbolic/Sum.h"

#include "SumProblem.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::sym;
using namespace tilecast::sym::detail;

/// The points of `nest`, with `summand` as their weight.
static SumProblem makeProblem(ArrayRef<Iteration> nest, const Expr &summand) {
  SumProblem problem;
  SmallVector<std::pair<Symbol, Symbol>> renamed;
  auto lookup = [&](const Symbol &symbol) -> std::optional<Expr> {
    for (const auto &[from, to] : renamed)
      if (from == symbol)
        return to;
    return std::nullopt;
  };
  for (const Iteration &iteration : nest) {
    Expr count = iteration.count.substitute(lookup);
    StringRef name = iteration.index.getName();
    // An index's own range may rest on its count, so it cannot be used to
    // simplify the constraint that states the count.
    Variable variable{getSymbol(name, SymbolKind::Index, Range::atLeast(0)),
                      {}};
    if (problem.varies(count))
      problem.constraints.push_back(count - variable.symbol - 1);
    else
      variable = {getIndexBelow(name, count), max(count, 0)};
    if (variable.symbol != iteration.index)
      renamed.emplace_back(iteration.index, variable.symbol);
    problem.variables.push_back(variable);
  }
  problem.weight = summand.substitute(lookup);
  return problem;
}

Expr sym::sumOver(ArrayRef<Iteration> nest, const Expr &summand) {
  if (summand.isZero() || nest.empty())
    return summand;
  SumProblem problem = makeProblem(nest, summand);

  // Terms that vary alike share one sum, and the rest of them stays outside, so
  // that a symbolic multiplier does not make a concrete sum symbolic.
  SmallVector<std::pair<Expr, Expr>> groups;
  auto addTerm = [&](const Expr &varying, const Expr &fixed) {
    auto *group = find_if(groups, [&](auto &g) { return g.first == varying; });
    if (group == groups.end())
      groups.emplace_back(varying, fixed);
    else
      group->second += fixed;
  };
  if (!problem.weight.getConstantTerm().isZero())
    addTerm(1, problem.weight.getConstantTerm());
  for (const Term &term : problem.weight.getTerms()) {
    Term varying{1, {}};
    Term fixed{term.coefficient, {}};
    for (const Atom &factor : term.factors)
      (problem.varies(factor) ? varying : fixed).factors.push_back(factor);
    addTerm(toExpr(varying), toExpr(fixed));
  }

  Expr total;
  for (const auto &[varying, fixed] : groups) {
    problem.weight = varying;
    std::optional<Expr> sum = solve(problem);
    if (!sum) {
      total = summand;
      for (const Iteration &iteration : reverse(nest))
        total = apply(AtomKind::Sum, {iteration.index, iteration.count, total});
      return total;
    }
    total += fixed * *sum;
  }
  return total;
}

bool sym::hasOpenSum(const Expr &expr) {
  return Factory::getFacts(expr).hasSum;
}

/// Replaces the outermost sums in `expr` by `replace` of their operands.
static Expr mapSums(const Expr &expr,
                    function_ref<Expr(Iteration, const Expr &)> replace) {
  return mapAtoms(expr, [&](const Atom &atom) -> std::optional<Expr> {
    if (!Factory::getFacts(atom).hasSum)
      return std::nullopt;
    ArrayRef<Expr> operands = atom.getOperands();
    if (atom.getKind() == AtomKind::Sum)
      return replace({*operands[0].getAtom(), mapSums(operands[1], replace)},
                     operands[2]);
    SmallVector<Expr, 2> mapped;
    for (const Expr &operand : operands)
      mapped.push_back(mapSums(operand, replace));
    return apply(atom.getKind(), mapped);
  });
}

/// Sums `summand` over `nest`, taking each sum that is a factor of a term into
/// the nest, so that the solver sees all the indices together.
static Expr sumFlattened(SmallVectorImpl<Iteration> &nest,
                         const Expr &summand) {
  Expr flat = summand;
  Expr total;
  for (const Term &term : summand.getTerms()) {
    Term rest = term;
    auto *sum = find_if(rest.factors, [](const Atom &atom) {
      return atom.getKind() == AtomKind::Sum;
    });
    if (sum == rest.factors.end())
      continue;
    Atom inner = *sum;
    rest.factors.erase(sum);
    ArrayRef<Expr> operands = inner.getOperands();
    const Symbol &old = *operands[0].getAtom();
    Symbol index = getIndexBelow(
        (old.getName() + "_" + Twine(nest.size())).str(), operands[1]);
    nest.push_back({index, operands[1]});
    total +=
        sumFlattened(nest, toExpr(rest) * operands[2].substitute(old, index));
    nest.pop_back();
    flat = flat - toExpr(term);
  }
  return total + sumOver(nest, flat);
}

Expr sym::closeSums(const Expr &expr) {
  return mapSums(expr, [](Iteration iteration, const Expr &body) {
    SmallVector<Iteration> nest = {std::move(iteration)};
    return sumFlattened(nest, body);
  });
}

Rational sym::estimateSums(const Expr &expr) {
  if (expr.isConstant())
    return expr.getConstantTerm();
  // Each sample follows one path through the nested sums. Each sum on the path
  // steps by its own irrational, so that the paths spread in all dimensions.
  constexpr int64_t effort = int64_t{1} << 20;
  int64_t numSamples =
      std::clamp<int64_t>(effort / expr.getSize() / expr.getSize(), 4, 1024);
  constexpr int64_t resolution = int64_t{1} << 52;
  Rational total;
  for (int64_t sample = 1; sample <= numSamples; ++sample) {
    unsigned numSums = 0;
    auto draw = [&](const Iteration &iteration, const Expr &body) {
      double step = std::cbrt(2.5 + numSums++);
      double share = std::fmod(step * static_cast<double>(sample), 1.0);
      Expr count = max(iteration.count, 0);
      Expr value = floorDiv(count * static_cast<int64_t>(share * resolution),
                            resolution);
      return count * body.substitute(iteration.index, value);
    };
    Expr value = expr;
    while (hasOpenSum(value))
      value = mapSums(value, draw);
    total += value.getConstantTerm();
  }
  return total / numSamples;
}
