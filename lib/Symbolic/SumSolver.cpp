//===- SumSolver.cpp - Closed forms of sums -------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The solver removes one variable at a time. In order of preference it
//
//   1. splits the sum into independent factors;
//   2. merges variables that form one index, as `block * size + thread` does;
//   3. sums over a variable that occurs only linearly in the constraints and as
//      a polynomial in the weight, by Faulhaber's formula;
//   4. gets a variable out of a function, by cases or by its residue;
//   5. enumerates what is left, or leaves the sum open.
//
// Every step is exact. A fixed budget bounds the effort, whatever the extents.
//
//===----------------------------------------------------------------------===//

#include "SumProblem.h"
#include "tilecast/Symbolic/Sum.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::sym;
using namespace tilecast::sym::detail;

/// Up to this many points, enumerating is quicker than any algebra.
static constexpr int64_t fewPoints = 1024;
/// Up to this many, it is quicker than splitting into cases.
static constexpr int64_t somePoints = 16384;
/// The points times their expressions' size that one sum may enumerate.
static constexpr int64_t enumerationBudget = int64_t{1} << 27;
/// The sub-problems that one sum may spawn. A symbolic sum gets few, because
/// its cases stay in the result for a reader to see.
static constexpr int concreteBudget = 6000;
static constexpr int symbolicBudget = 40;
/// The atoms that one sum may rewrite, over all its steps.
static constexpr int64_t concreteWork = 4000000;
static constexpr int64_t symbolicWork = 20000;
static constexpr unsigned maxDegree = 16;
static constexpr unsigned maxWeightSize = 2000;
static constexpr unsigned maxDepth = 200;

/// The sum of the polynomial with `coefficients` from 0 to `end - 1`.
static Expr sumPolynomial(ArrayRef<Expr> coefficients, const Expr &end) {
  // With S_j the sum of the j-th powers, end^(k+1) is the sum over j <= k of
  // binomial(k + 1, j) * S_j.
  SmallVector<Expr> powerSums;
  Expr power = 1;
  Expr total;
  for (int64_t k = 0; k < static_cast<int64_t>(coefficients.size()); ++k) {
    power *= end;
    Expr rest = power;
    Rational binomial = 1;
    for (int64_t j = 0; j < k; ++j) {
      rest = rest - binomial * powerSums[j];
      binomial = binomial * (k + 1 - j) / (j + 1);
    }
    powerSums.push_back(rest * (Rational(1) / (k + 1)));
    total += coefficients[k] * powerSums.back();
  }
  return total;
}

/// The sum of `floor((slope * i + offset) / divisor)` for i below `count`, in
/// as many steps as Euclid's algorithm takes.
static Integer sumFloors(Integer count, Integer divisor, Integer slope,
                         Integer offset) {
  Integer total(0);
  while (count > 0) {
    total += llvm::floorDiv(slope, divisor) * (count * (count - 1) / 2) +
             llvm::floorDiv(offset, divisor) * count;
    slope = llvm::mod(slope, divisor);
    // What is left is the lattice points under a line; count them by rows.
    Integer top = slope * count + llvm::mod(offset, divisor);
    count = top / divisor;
    offset = top % divisor;
    std::swap(slope, divisor);
  }
  return total;
}

/// Solves a problem that is nothing but one floor sum.
static std::optional<Expr> solveFloorSum(const SumProblem &problem) {
  const Atom *atom = problem.weight.getAtom();
  std::optional<Integer> count = problem.countPoints();
  if (!count || problem.variables.size() != 1 || !problem.constraints.empty() ||
      !atom || atom->getKind() != AtomKind::FloorDiv)
    return std::nullopt;
  const Expr &dividend = atom->getOperands()[0];
  const Expr &divisor = atom->getOperands()[1];
  if (dividend.getSize() != 1 || !divisor.isConstant())
    return std::nullopt;
  return sumFloors(*count, divisor.getConstantTerm().floor(),
                   dividend.getTerms()[0].coefficient.floor(),
                   dividend.getConstantTerm().floor());
}

namespace {
/// What the constraints say of a variable that is linear in them.
struct Bounds {
  Expr start = 0;
  std::optional<Expr> end;
  /// The constraints that are not part of the bounds.
  SmallVector<Expr, 4> others;
  /// Whether the variable is absent from those.
  bool isComplete = true;
  /// How many functions of other variables the bounds hold.
  unsigned complexity = 0;
};
} // namespace

/// With `onlyFixed`, leaves out the bounds that depend on other variables.
static Bounds getBounds(const SumProblem &problem, const Variable &variable,
                        bool onlyFixed = false) {
  Bounds bounds;
  bounds.end = variable.extent;
  for (const Expr &constraint : problem.constraints) {
    if (!constraint.dependsOn(variable.symbol)) {
      bounds.others.push_back(constraint);
      continue;
    }
    auto parts = getCoefficients(constraint, variable.symbol);
    bool isLinear = parts && parts->size() == 2;
    Range slope = isLinear ? (*parts)[1].getRange() : Range();
    bool varies = isLinear && any_of(*parts, [&](const Expr &part) {
                    return problem.varies(part);
                  });
    if (!isLinear || (!slope.isAtLeast(1) && !slope.isAtMost(-1)) ||
        (onlyFixed && varies)) {
      bounds.others.push_back(constraint);
      bounds.isComplete = false;
      continue;
    }
    if (varies && !slope.isWithin({-1, 1}))
      bounds.complexity += 2;
    if (slope.isAtLeast(1)) {
      bounds.complexity += varies ? 1 : 0;
      bounds.start = max(bounds.start, ceilDiv(-(*parts)[0], (*parts)[1]));
      continue;
    }
    bounds.complexity += varies && bounds.end ? 1 : 0;
    Expr end = floorDiv((*parts)[0], -(*parts)[1]) + 1;
    bounds.end = bounds.end ? min(*bounds.end, end) : end;
  }
  return bounds;
}

/// The extent of `variable` as a number to compare; huge if it is not constant.
static double getMagnitude(const Variable &variable) {
  return variable.extent && variable.extent->isConstant()
             ? variable.extent->getConstantTerm().toDouble()
             : HUGE_VAL;
}

/// Sums over one variable in closed form, if one allows it.
static bool sumOneVariable(SumProblem &problem) {
  struct Choice {
    unsigned position;
    Bounds bounds;
    SmallVector<Expr, 2> coefficients;
    std::pair<double, double> cost;
  };
  std::optional<Choice> best;
  std::optional<Integer> points = problem.countPoints();
  for (auto [position, variable] : llvm::enumerate(problem.variables)) {
    auto coefficients = getCoefficients(problem.weight, variable.symbol);
    if (!coefficients || coefficients->size() > maxDegree)
      continue;
    Bounds bounds = getBounds(problem, variable);
    if (!bounds.isComplete || !bounds.end ||
        std::pow(bounds.end->getTerms().size() +
                     bounds.start.getTerms().size() + 1,
                 coefficients->size()) > maxWeightSize)
      continue;
    // Prefer a variable that leaves few points, then one with plain bounds.
    double magnitude = getMagnitude(variable);
    bool leavesFew =
        points && Rational(*points).toDouble() <= magnitude * fewPoints;
    std::pair<double, double> cost(leavesFew ? -1.0 : bounds.complexity,
                                   -magnitude);
    if (!best || cost < best->cost)
      best = {static_cast<unsigned>(position), bounds, *coefficients, cost};
  }
  if (!best)
    return false;

  const Expr &start = best->bounds.start;
  Expr end = best->bounds.end.value_or(0);
  problem.variables.erase(problem.variables.begin() + best->position);
  problem.constraints = std::move(best->bounds.others);
  if (problem.varies(start) || problem.varies(end))
    problem.constraints.push_back(end - start - 1);
  else
    end = start + max(end - start, 0);
  problem.weight = sumPolynomial(best->coefficients, end) -
                   sumPolynomial(best->coefficients, start);
  return true;
}

/// Visits the functions of variables in `expr`, innermost first, until `visit`
/// returns true.
static bool findFunction(const SumProblem &problem, const Expr &expr,
                         function_ref<bool(const Atom &)> visit) {
  for (const Term &term : expr.getTerms()) {
    for (const Atom &atom : term.factors) {
      if (atom.getKind() == AtomKind::Symbol ||
          atom.getKind() == AtomKind::Sum || !problem.varies(atom))
        continue;
      for (const Expr &operand : atom.getOperands())
        if (findFunction(problem, operand, visit))
          return true;
      if (visit(atom))
        return true;
    }
  }
  return false;
}

static bool findFunction(const SumProblem &problem,
                         function_ref<bool(const Atom &)> visit) {
  return any_of(problem.constraints,
                [&](const Expr &constraint) {
                  return findFunction(problem, constraint, visit);
                }) ||
         findFunction(problem, problem.weight, visit);
}

namespace {
/// Where no condition is negative, a function has `value`.
struct Case {
  SmallVector<Expr, 2> conditions;
  Expr value;
};
} // namespace

/// Disjoint cases that cover all values of `atom`; none if it takes too many.
static SmallVector<Case, 2> getCases(const Atom &atom) {
  constexpr int64_t maxQuotients = 3;
  constexpr int64_t maxWidths = 64;
  ArrayRef<Expr> operands = atom.getOperands();
  const Expr &a = operands.front();
  const Expr &b = operands.back();
  SmallVector<Case, 2> cases;
  switch (atom.getKind()) {
  case AtomKind::Indicator:
    return {{{a}, 1}, {{-a - 1}, 0}};
  case AtomKind::Min:
    return {{{b - a}, a}, {{a - b - 1}, b}};
  case AtomKind::Max:
    return {{{a - b}, a}, {{b - a - 1}, b}};
  case AtomKind::FloorDiv:
  case AtomKind::Mod:
    if (auto [least, most] = floorDiv(a, b).getRange();
        b.getRange().isAtLeast(1) && least && most &&
        Integer(*most) - *least < maxQuotients)
      for (Integer q(*least); q <= *most; ++q) {
        Expr rest = a - b * q;
        cases.push_back({{rest, b - rest - 1},
                         atom.getKind() == AtomKind::Mod ? rest : Expr(q)});
      }
    return cases;
  case AtomKind::BitWidth:
    if (auto [least, most] = atom.getRange();
        least && most && *most <= maxWidths)
      for (int64_t width = *least; width <= *most; ++width)
        cases.push_back(
            {{width == 0 ? 0 : a - pow2(width - 1), pow2(width) - a - 1},
             width});
    return cases;
  default:
    return cases;
  }
}

namespace {
class Solver {
public:
  Solver(int problems, int64_t work) : problemsLeft(problems), workLeft(work) {}

  std::optional<Expr> solve(SumProblem problem);
  std::optional<Expr> tryEnumerate(const SumProblem &problem, int64_t limit);

private:
  std::optional<Expr> solveConnected(SumProblem problem);
  std::optional<Expr> solveEach(ArrayRef<SumProblem> problems);
  std::optional<Expr> solveByOuterVariable(SumProblem problem);
  bool splitByResidue(SumProblem &problem, bool onlyEvenly);

  int problemsLeft;
  int64_t workLeft;
  int64_t enumerationLeft = enumerationBudget;
  unsigned depth = 0;
  unsigned numFreshNames = 0;
};
} // namespace

std::optional<Expr> Solver::solve(SumProblem problem) {
  Expr outside = 1;
  unsigned tighteningsLeft = 16 * problem.variables.size();
  do {
    // Constraints are compared in pairs, and tried for each variable.
    auto parts = static_cast<int64_t>(problem.variables.size() +
                                      problem.constraints.size());
    workLeft -= problem.getSize() * (parts + 1);
    if (workLeft < 0)
      return std::nullopt;
    outside *= problem.normalize();
    if (outside.isZero() || problem.variables.empty())
      return outside;
  } while (problem.mergeVariables() ||
           (tighteningsLeft-- > 0 && problem.tightenExtent()));

  if (depth >= maxDepth)
    return std::nullopt;
  ++depth;
  std::optional<Expr> product = outside;
  for (SumProblem &part : problem.factorize()) {
    std::optional<Expr> sum = solveConnected(std::move(part));
    product = sum ? std::optional(*product * *sum) : std::nullopt;
    if (!product || product->isZero())
      break;
  }
  --depth;
  return product;
}

std::optional<Expr> Solver::solveEach(ArrayRef<SumProblem> problems) {
  problemsLeft -= static_cast<int>(problems.size());
  Expr total;
  for (const SumProblem &problem : problems) {
    std::optional<Expr> sum = solve(problem);
    if (!sum)
      return std::nullopt;
    total += *sum;
  }
  return total;
}

std::optional<Expr> Solver::tryEnumerate(const SumProblem &problem,
                                         int64_t limit) {
  std::optional<Integer> points = problem.countPoints();
  if (!points || *points > limit || !problem.isConcrete())
    return std::nullopt;
  int64_t effort = static_cast<int64_t>(*points) * (problem.getSize() + 1);
  if (effort > enumerationLeft)
    return std::nullopt;
  enumerationLeft -= effort;
  return enumerate(problem);
}

/// Writes a variable that is divided by a constant as `period * q + r`, which
/// takes `q` out of the division.
bool Solver::splitByResidue(SumProblem &problem, bool onlyEvenly) {
  unsigned position = 0;
  Integer period;
  auto findVariable = [&](const Atom &atom) {
    if ((atom.getKind() != AtomKind::FloorDiv &&
         atom.getKind() != AtomKind::Mod) ||
        !atom.getOperands()[1].isConstant())
      return false;
    Integer divisor = atom.getOperands()[1].getConstantTerm().floor();
    for (position = 0; position < problem.variables.size(); ++position) {
      const Variable &variable = problem.variables[position];
      auto parts = getCoefficients(atom.getOperands()[0], variable.symbol);
      if (!parts || parts->size() < 2)
        continue;
      period = divisor;
      if (parts->size() == 2 && (*parts)[1].isConstant())
        period /= gcd(divisor, abs((*parts)[1].getConstantTerm().floor()));
      bool isEven = variable.extent && mod(*variable.extent, period).isZero();
      if (period > 1 && (isEven || !onlyEvenly) &&
          getMagnitude(variable) > Rational(period).toDouble())
        return true;
    }
    return false;
  };
  if (!findFunction(problem, findVariable))
    return false;

  Variable old = problem.variables[position];
  Symbol residue = getIndexBelow(
      (old.symbol.getName() + "r" + Twine(numFreshNames++)).str(), period);
  Variable quotient{
      getSymbol(old.symbol.getName(), SymbolKind::Index, Range::atLeast(0)),
      {}};
  if (old.extent) {
    quotient.extent = ceilDiv(*old.extent, period);
    quotient.symbol = getIndexBelow(old.symbol.getName(), *quotient.extent);
  }
  Expr value = period * Expr(quotient.symbol) + residue;
  problem.eliminate(position, value);
  if (old.extent && !mod(*old.extent, period).isZero())
    problem.constraints.push_back(*old.extent - value - 1);
  problem.variables.append({quotient, {residue, period, /*isResidue=*/true}});
  return true;
}

/// Splits the weight into its polynomial part and each term with a function.
static SmallVector<SumProblem, 2> splitWeight(const SumProblem &problem) {
  SmallVector<SumProblem, 2> parts;
  Expr polynomial = problem.weight;
  for (const Term &term : problem.weight.getTerms()) {
    if (none_of(term.factors, [&](const Atom &atom) {
          return atom.getKind() != AtomKind::Symbol && problem.varies(atom);
        }))
      continue;
    parts.emplace_back(problem).weight = toExpr(term);
    polynomial = polynomial - parts.back().weight;
  }
  if (!polynomial.isZero())
    parts.emplace_back(problem).weight = polynomial;
  return parts;
}

static SmallVector<SumProblem, 2> splitByCases(const SumProblem &problem) {
  SmallVector<SumProblem, 2> parts;
  findFunction(problem, [&](const Atom &atom) {
    for (const Case &each : getCases(atom)) {
      SumProblem &part = parts.emplace_back(problem);
      part.transform(
          [&](const Expr &e) { return replaceAtom(e, atom, each.value); });
      append_range(part.constraints, each.conditions);
    }
    return !parts.empty();
  });
  return parts;
}

std::optional<Expr> Solver::solveConnected(SumProblem problem) {
  if (problem.variables.size() == 1 && problem.constraints.empty() &&
      problem.weight.isConstant() && problem.variables[0].extent)
    return problem.weight * problem.variables[0].extent.value_or(0);
  if (std::optional<Expr> sum = tryEnumerate(problem, fewPoints))
    return sum;
  bool isConcrete = problem.isConcrete();
  if (!isConcrete && problemsLeft > 0 &&
      splitByResidue(problem, /*onlyEvenly=*/true))
    return solveEach(problem);
  if (sumOneVariable(problem))
    return solve(std::move(problem));
  if (std::optional<Expr> sum = solveFloorSum(problem))
    return sum;
  if (std::optional<Expr> sum = tryEnumerate(problem, somePoints))
    return sum;

  if (problemsLeft > 0 && problem.weight.getSize() <= maxWeightSize) {
    SmallVector<SumProblem, 2> parts = splitByCases(problem);
    if (parts.empty() && (parts = splitWeight(problem)).size() == 1)
      parts.clear();
    if (parts.empty() &&
        !splitByResidue(parts.emplace_back(problem), /*onlyEvenly=*/false))
      parts.clear();
    if (!parts.empty()) {
      std::optional<Expr> sum = solveEach(parts);
      // One open sum reads better than several.
      if (sum && !hasOpenSum(*sum))
        return sum;
    }
  }
  if (std::optional<Expr> sum = tryEnumerate(problem, enumerationBudget))
    return sum;
  return solveByOuterVariable(std::move(problem));
}

/// Makes the variable with the fewest values the outermost, and solves the rest
/// for each of its values or, failing that, under an open sum.
std::optional<Expr> Solver::solveByOuterVariable(SumProblem problem) {
  bool isConcrete = problem.isConcrete();
  std::optional<unsigned> outer;
  for (auto [position, variable] : llvm::enumerate(problem.variables)) {
    if (!variable.extent)
      if (auto end = getBounds(problem, variable, /*onlyFixed=*/true).end)
        problem.restrict(position, 0, max(*end, 0));
    if (variable.extent &&
        (!outer ||
         getMagnitude(variable) < getMagnitude(problem.variables[*outer])))
      outer = position;
  }
  if (!outer)
    return std::nullopt;

  Variable variable = problem.variables[*outer];
  Expr extent = variable.extent.value_or(0);
  constexpr int maxUnrolled = 2;
  if (getMagnitude(variable) <=
      (isConcrete ? problemsLeft : std::min(problemsLeft, maxUnrolled))) {
    SmallVector<SumProblem, 2> parts;
    for (int64_t value = 0; value < extent.getInt64(); ++value)
      parts.emplace_back(problem).eliminate(*outer, value);
    return solveEach(parts);
  }

  problem.variables.erase(problem.variables.begin() + *outer);
  problemsLeft = std::min(problemsLeft, symbolicBudget);
  std::optional<Expr> inner = solve(std::move(problem));
  if (!inner)
    return std::nullopt;
  if (std::optional<Expr> sum =
          tryEnumerate({{variable}, {}, *inner}, enumerationBudget))
    return sum;
  return apply(AtomKind::Sum, {variable.symbol, extent, *inner});
}

std::optional<Expr> sym::detail::solve(SumProblem problem) {
  if (problem.isConcrete()) {
    if (auto sum = Solver(concreteBudget, concreteWork).solve(problem))
      return sum;
    return Solver(0, 0).tryEnumerate(problem, enumerationBudget);
  }
  // A form that is too long for a reader gives way to one without cases, which
  // leaves its shortest index open, and that to the loops themselves.
  constexpr int64_t maxProblemSize = 100;
  constexpr unsigned maxResultSize = 300;
  if (problem.getSize() > maxProblemSize)
    return std::nullopt;
  for (int budget : {symbolicBudget, 0}) {
    std::optional<Expr> sum = Solver(budget, symbolicWork).solve(problem);
    if (sum && sum->getSize() <= maxResultSize)
      return sum;
  }
  return std::nullopt;
}
