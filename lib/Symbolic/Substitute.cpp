//===- Substitute.cpp - Replacing parts of expressions --------------------===//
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

using Replace = function_ref<std::optional<Expr>(const Atom &)>;

/// As `mapAtoms`, but gives nothing if no atom was replaced.
static std::optional<Expr> tryMapAtoms(const Expr &expr, Replace replace) {
  if (expr.isConstant())
    return std::nullopt;
  if (const Atom *atom = expr.getAtom())
    return replace(*atom);
  Rational constant = expr.getConstantTerm();
  TermList terms;
  bool changed = false;
  for (const Term &term : expr.getTerms()) {
    // Most terms are multiples of one atom, and need no product.
    if (term.factors.size() == 1) {
      std::optional<Expr> value = replace(term.factors.front());
      if (!value) {
        terms.push_back(term);
        continue;
      }
      changed = true;
      constant += term.coefficient * value->getConstantTerm();
      for (const Term &part : value->getTerms())
        terms.emplace_back(part).coefficient *= term.coefficient;
      continue;
    }
    Term kept{term.coefficient, {}};
    Expr replaced = 1;
    for (const Atom &factor : term.factors) {
      if (std::optional<Expr> value = replace(factor)) {
        replaced *= *value;
        changed = true;
      } else {
        kept.factors.push_back(factor);
      }
    }
    if (replaced.isConstant()) {
      kept.coefficient *= replaced.getConstantTerm();
      terms.push_back(std::move(kept));
      continue;
    }
    replaced *= toExpr(kept);
    constant += replaced.getConstantTerm();
    append_range(terms, replaced.getTerms());
  }
  if (!changed)
    return std::nullopt;
  return collect(std::move(constant), std::move(terms));
}

Expr sym::detail::mapAtoms(const Expr &expr, Replace replace) {
  return tryMapAtoms(expr, replace).value_or(expr);
}

/// Rebuilds the function `atom` with `replace` applied to its operands' atoms.
static std::optional<Expr> mapOperands(const Atom &atom, Replace replace) {
  SmallVector<Expr, 2> operands;
  bool changed = false;
  for (const Expr &operand : atom.getOperands()) {
    std::optional<Expr> value = tryMapAtoms(operand, replace);
    changed |= value.has_value();
    operands.push_back(value.value_or(operand));
  }
  if (!changed)
    return std::nullopt;
  return apply(atom.getKind(), operands);
}

namespace {
/// Substitutes for free symbols.
struct Substitution {
  Replace lookup;
  /// Atoms that have none of these `Facts::symbolBits` are left alone.
  uint64_t symbolBits = ~uint64_t{0};

  std::optional<Expr> operator()(const Atom &atom) const {
    if (!(Factory::getFacts(atom).symbolBits & symbolBits))
      return std::nullopt;
    if (atom.getKind() == AtomKind::Symbol)
      return lookup(atom);
    if (atom.getKind() == AtomKind::Sum)
      return substituteInSum(atom.getOperands());
    return mapOperands(atom, *this);
  }

  std::optional<Expr> substituteInSum(ArrayRef<Expr> operands) const {
    const Symbol &index = *operands[0].getAtom();
    // The index takes a new name if a replacement brings in its own.
    SmallVector<Symbol> incoming;
    bool changed = false;
    for (const Symbol &symbol : operands[2].getSymbols()) {
      std::optional<Expr> value =
          symbol == index ? std::nullopt : lookup(symbol);
      changed |= value.has_value();
      if (symbol != index)
        append_range(incoming, value.value_or(symbol).getSymbols());
    }
    std::optional<Expr> count = tryMapAtoms(operands[1], *this);
    if (!changed && !count)
      return std::nullopt;
    std::string name = index.getName().str();
    while (
        any_of(incoming, [&](const Symbol &s) { return s.getName() == name; }))
      name += '_';
    Symbol renamed = getIndexBelow(name, count.value_or(operands[1]));
    Expr body = operands[2].substitute(
        [&](const Symbol &symbol) -> std::optional<Expr> {
          return symbol == index ? Expr(renamed) : lookup(symbol);
        });
    return apply(AtomKind::Sum, {renamed, count.value_or(operands[1]), body});
  }
};

/// Replaces one atom.
struct AtomReplacement {
  const Atom &target;
  const Expr &value;

  std::optional<Expr> operator()(const Atom &atom) const {
    if (atom == target)
      return value;
    if (atom.getKind() == AtomKind::Sum ||
        Factory::getFacts(atom).size <= Factory::getFacts(target).size)
      return std::nullopt;
    return mapOperands(atom, *this);
  }
};
} // namespace

Expr Expr::substitute(Replace lookup) const {
  return mapAtoms(*this, Substitution{lookup});
}

Expr Expr::substitute(const Symbol &symbol, const Expr &value) const {
  if (!dependsOn(symbol))
    return *this;
  auto lookup = [&](const Symbol &other) -> std::optional<Expr> {
    return other == symbol ? std::optional(value) : std::nullopt;
  };
  return mapAtoms(*this,
                  Substitution{lookup, Factory::getFacts(symbol).symbolBits});
}

Expr sym::detail::replaceAtom(const Expr &expr, const Atom &atom,
                              const Expr &value) {
  return mapAtoms(expr, AtomReplacement{atom, value});
}
