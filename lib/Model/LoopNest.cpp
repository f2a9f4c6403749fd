//===- LoopNest.cpp - Expressions in the copies of unrolled loops ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;
using sym::Expr;

Expr LoopNest::substitute(const Expr &expr) const {
  if (expr.isConstant())
    return expr;
  return expr.substitute([&](const sym::Symbol &symbol) -> std::optional<Expr> {
    for (const Scope &scope : scopes)
      if (scope.loop->index == symbol) {
        if (scope.plan->isFull)
          return Expr(scope.copy);
        if (scope.copy != 0)
          return Expr(symbol) + scope.copy;
      }
    return std::nullopt;
  });
}

Address LoopNest::makeAddress(const Expr &offset) {
  Expr uniform;
  for (const sym::Term &term : offset.getTerms()) {
    if (any_of(term.factors, [](const sym::Atom &factor) {
          return factor.dependsOn(sym::SymbolKind::Index) ||
                 factor.dependsOn(sym::SymbolKind::Data);
        }))
      continue;
    Expr product = term.coefficient;
    for (const sym::Atom &factor : term.factors)
      product *= factor;
    uniform += product;
  }
  const sym::Rational &constant = offset.getConstantTerm();
  // Offsets beyond any memory are cut, so that sums of them cannot overflow.
  return {0, formulas.intern(offset.dropConstantTerm() - uniform),
          formulas.intern(uniform),
          sym::toInt64(constant.floor()).value_or(0) % (int64_t(1) << 48)};
}

LoopNest::SplitOffset LoopNest::split(const Expr &offset) {
  SplitOffset result{offset};
  bool isFixed = true;
  for (auto [depth, scope] : enumerate(scopes)) {
    const sym::Symbol &counter = scope.loop->index;
    if (!scope.plan->isFull && scope.plan->copies == 1)
      continue;
    if (!offset.dependsOn(counter))
      continue;
    Expr others = result.rest;
    for (const sym::Term &term : offset.getTerms())
      if (term.factors.size() == 1 && term.factors[0] == counter)
        if (auto stride = term.coefficient.getInt64();
            stride && isInt<32>(*stride))
          others = others - Expr(counter) * *stride;
    if (others.dependsOn(counter)) {
      isFixed = false;
    } else if (others != result.rest) {
      Expr term = result.rest - others;
      result.strides.emplace_back(depth,
                                  *term.getTerms()[0].coefficient.getInt64());
      if (scope.plan->isFull)
        result.rest = others;
    }
  }
  if (isFixed)
    result.address = makeAddress(result.rest);
  return result;
}

Address LoopNest::getAddress(const cost::Access &access) {
  // Accesses that differ by a whole constant share the work.
  const Expr &whole = *access.offsetBytes;
  std::optional<int64_t> constant = whole.getConstantTerm().getInt64();
  bool isShared = constant && isInt<40>(*constant);
  auto [entry, isNew] =
      offsets.try_emplace({isShared ? whole.dropConstantTerm() : whole,
                           scopes.empty() ? nullptr : scopes.back().loop});
  if (isNew)
    entry->second = split(entry->first.offset);
  const SplitOffset &offset = entry->second;
  Address address =
      offset.address ? *offset.address : makeAddress(substitute(offset.rest));
  if (isShared)
    address.constant += *constant;
  for (auto [depth, stride] : offset.strides)
    if (offset.address || scopes[depth].plan->isFull)
      address.constant += stride * scopes[depth].copy;
  address.buffer = access.buffer;
  return address;
}
