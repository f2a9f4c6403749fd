//===- Division.cpp - Simplifying quotients and remainders ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Storage.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::sym;
using namespace tilecast::sym::detail;

namespace {
/// A dividend written as `divisor * quotient + rest`.
struct Split {
  Expr quotient;
  Expr rest;
};
} // namespace

/// Moves the terms that `divisor`, a positive integer, divides to the quotient.
static Split splitTerms(const Expr &dividend, const Integer &divisor) {
  TermList quotient;
  TermList rest;
  for (const Term &term : dividend.getTerms()) {
    Integer coefficient = term.coefficient.getNumerator();
    if (coefficient % divisor == 0)
      quotient.push_back({coefficient / divisor, term.factors});
    else
      rest.push_back(term);
  }
  if (quotient.empty())
    return {0, dividend};
  return {Factory::getSorted(0, std::move(quotient)),
          Factory::getSorted(dividend.getConstantTerm(), std::move(rest))};
}

/// `floor(dividend / divisor)`, if it is the same for all values.
static std::optional<Integer> getFixedQuotient(const Expr &dividend,
                                               const Integer &divisor) {
  const Range &range = Factory::getFacts(dividend).range;
  if (!range.min || !range.max)
    return std::nullopt;
  Integer constant = dividend.getConstantTerm().getNumerator();
  Integer least = llvm::floorDiv(constant + *range.min, divisor);
  if (least != llvm::floorDiv(constant + *range.max, divisor))
    return std::nullopt;
  return least;
}

/// Looks for a factor g > 1 of `divisor` for which `dividend` is
/// `g * quotient + rest` with the rest in [0, g), as 16*x + t is for t < 16.
static std::optional<std::pair<Integer, Split>>
splitAtFactor(const Expr &dividend, const Integer &divisor) {
  SmallVector<Integer> factors;
  Integer common = divisor;
  for (const Term &term : dividend.getTerms()) {
    factors.push_back(gcd(abs(term.coefficient.getNumerator()), divisor));
    common = gcd(common, factors.back());
  }
  factors.push_back(common);
  llvm::sort(factors, std::greater<>());
  factors.erase(llvm::unique(factors), factors.end());
  for (const Integer &factor : factors) {
    if (factor == 1)
      break;
    Split split = splitTerms(dividend, factor);
    if (std::optional<Integer> carry = getFixedQuotient(split.rest, factor))
      return std::pair(
          factor, Split{split.quotient + *carry, split.rest - *carry * factor});
  }
  return std::nullopt;
}

/// The positive constant that `term` divides by, if it is one atom of `kind`.
static std::optional<Integer> getConstantDivisor(const Term &term,
                                                 AtomKind kind) {
  if (term.factors.size() != 1 || term.factors[0].getKind() != kind)
    return std::nullopt;
  const Expr &divisor = term.factors[0].getOperands()[1];
  if (!divisor.isConstant())
    return std::nullopt;
  return divisor.getConstantTerm().getNumerator();
}

static Expr divideByConstant(const Expr &dividend, const Integer &divisor) {
  Split parts = splitTerms(dividend, divisor);
  const Expr &quotient = parts.quotient;
  Expr &rest = parts.rest;
  if (std::optional<Integer> fixed = getFixedQuotient(rest, divisor))
    return quotient + *fixed;
  if (auto split = splitAtFactor(rest, divisor))
    return quotient +
           divideByConstant(split->second.quotient, divisor / split->first);
  if (rest.getTerms().size() == 1 && rest.getTerms()[0].coefficient == 1) {
    const Term &term = rest.getTerms()[0];
    if (auto inner = getConstantDivisor(term, AtomKind::FloorDiv))
      return quotient + divideByConstant(term.factors[0].getOperands()[0] +
                                             rest.getConstantTerm() * *inner,
                                         divisor * *inner);
  }

  Integer carry = (rest.getConstantTerm() / divisor).floor();
  rest = rest - carry * divisor;
  const Range &terms = Factory::getFacts(rest).range;
  auto divideEnd = [&](std::optional<int64_t> end) -> std::optional<int64_t> {
    if (!end)
      return std::nullopt;
    return toInt64(((rest.getConstantTerm() + *end) / divisor).floor());
  };
  return quotient + carry +
         Factory::getAtom(AtomKind::FloorDiv, {rest, divisor},
                          {divideEnd(terms.min), divideEnd(terms.max)});
}

static Expr reduceByConstant(const Expr &dividend, const Integer &divisor) {
  Expr rest = splitTerms(dividend, divisor).rest;
  if (std::optional<Integer> fixed = getFixedQuotient(rest, divisor))
    return rest - *fixed * divisor;
  if (auto split = splitAtFactor(rest, divisor))
    return split->second.rest +
           split->first *
               reduceByConstant(split->second.quotient, divisor / split->first);
  for (const Term &term : rest.getTerms()) {
    std::optional<Integer> inner = getConstantDivisor(term, AtomKind::Mod);
    if (inner && *inner % divisor == 0)
      return reduceByConstant(rest - toExpr(term) +
                                  term.coefficient *
                                      term.factors[0].getOperands()[0],
                              divisor);
  }
  rest = Factory::withConstant(rest,
                               rest.getConstantTerm().getNumerator() % divisor);
  Range range{0, toInt64(divisor - 1)};
  if (Range known = rest.getRange(); known.isAtLeast(0) && known.max)
    range.max = std::min(*known.max, range.max.value_or(INT64_MAX));
  return Factory::getAtom(AtomKind::Mod, {rest, divisor}, range);
}

/// Moves the terms that `divisor`, a positive expression, divides to the
/// quotient. Only a divisor of one term is tried on single terms.
static Split splitTerms(const Expr &dividend, const Expr &divisor) {
  if (dividend == divisor)
    return {1, 0};
  if (divisor.getTerms().size() != 1 || !divisor.getConstantTerm().isZero())
    return {0, dividend};
  const Term &by = divisor.getTerms()[0];
  Expr quotient;
  for (const Term &term : dividend.getTerms()) {
    Term part{term.coefficient / by.coefficient, term.factors};
    auto removeFactor = [&](const Atom &factor) {
      auto *found = find(part.factors, factor);
      if (found == part.factors.end())
        return false;
      part.factors.erase(found);
      return true;
    };
    if (part.coefficient.isInteger() && all_of(by.factors, removeFactor))
      quotient += toExpr(part);
  }
  return {quotient, dividend - quotient * divisor};
}

static bool isProperRemainder(const Expr &rest, const Expr &divisor) {
  return rest.getRange().isAtLeast(0) &&
         (divisor - rest).getRange().isAtLeast(1);
}

/// The range of a quotient by a divisor that is not constant.
static Range getQuotientRange(const Range &dividend, const Range &divisor) {
  if (!divisor.isAtLeast(0))
    return dividend * Range{-1, 1};
  int64_t least = std::max<int64_t>(divisor.min.value_or(1), 1);
  Range range;
  if (dividend.min)
    range.min = divideFloorSigned(std::min<int64_t>(*dividend.min, 0), least);
  if (dividend.max)
    range.max = std::max<int64_t>(*dividend.max, 0) / least;
  return range;
}

/// `function` of `dividend` and a positive `divisor`. An address divides the
/// same position many times, so each thread keeps its latest results. They then
/// also share their atoms, which makes them quick to compare.
template <Expr (*function)(const Expr &, const Integer &)>
static Expr recall(const Expr &dividend, const Integer &divisor) {
  struct Entry {
    Expr dividend;
    int64_t divisor = 0;
    Expr result;
  };
  constexpr size_t numKept = 127;
  thread_local std::vector<Entry> latest(numKept);
  std::optional<int64_t> word = toInt64(divisor);
  if (!word)
    return function(dividend, divisor);
  Entry &entry = latest[(dividend.getHash() + uint64_t(*word)) % numKept];
  if (entry.divisor != *word || entry.dividend != dividend)
    entry = {dividend, *word, function(dividend, divisor)};
  return entry.result;
}

Expr sym::floorDiv(const Expr &a, const Expr &b) {
  if (a.isZero() || b.isZero())
    return 0;
  if (auto x = a.getInt64(), y = b.getInt64(); x && y > 0)
    return divideFloorSigned(*x, *y);
  if (Integer scale = lcm(getCommonDenominator(a), getCommonDenominator(b));
      scale != 1)
    return floorDiv(a * scale, b * scale);
  if (b.isConstant()) {
    Integer divisor = b.getConstantTerm().getNumerator();
    if (a.isConstant())
      return llvm::floorDiv(a.getConstantTerm().getNumerator(), divisor);
    return divisor < 0 ? divideByConstant(-a, -divisor)
                       : recall<divideByConstant>(a, divisor);
  }
  Split split{0, a};
  if (b.getRange().isAtLeast(1)) {
    split = splitTerms(a, b);
    if (isProperRemainder(split.rest, b))
      return split.quotient;
    if (isProperRemainder(split.rest + b, b))
      return split.quotient - 1;
  }
  return split.quotient +
         Factory::getAtom(
             AtomKind::FloorDiv, {split.rest, b},
             getQuotientRange(split.rest.getRange(), b.getRange()));
}

Expr sym::ceilDiv(const Expr &a, const Expr &b) {
  if (b.getRange().isAtLeast(1) && getCommonDenominator(a) == 1 &&
      getCommonDenominator(b) == 1)
    return floorDiv(a - 1, b) + 1;
  return -floorDiv(-a, b);
}

Expr sym::mod(const Expr &a, const Expr &b) {
  if (a.isZero() || b.isZero())
    return a;
  if (auto x = a.getInt64(), y = b.getInt64(); x && y > 0)
    return llvm::mod(*x, *y);
  if (Integer scale = lcm(getCommonDenominator(a), getCommonDenominator(b));
      scale != 1)
    return mod(a * scale, b * scale) * Rational(Integer(1), scale);
  if (b.isConstant()) {
    Integer divisor = b.getConstantTerm().getNumerator();
    return divisor < 0 ? -reduceByConstant(-a, -divisor)
                       : recall<reduceByConstant>(a, divisor);
  }
  Expr rest = a;
  Range range;
  if (Range divisor = b.getRange(); divisor.isAtLeast(1)) {
    rest = splitTerms(a, b).rest;
    if (isProperRemainder(rest, b))
      return rest;
    range = {0, (divisor + Range{-1, -1}).max};
  } else if (divisor.isAtLeast(0) && a.getRange().isAtLeast(0)) {
    range = {0, a.getRange().max};
  }
  return Factory::getAtom(AtomKind::Mod, {rest, b}, range);
}
