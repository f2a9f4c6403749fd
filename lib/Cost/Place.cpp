//===- Place.cpp - Where in a kernel something runs -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Place.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::cost;

Place Place::within(const sym::Iteration &loop) const {
  Place inner = *this;
  inner.loops.push_back(loop);
  return inner;
}

Place Place::within(const Expr &condition) const {
  return {loops, guard * condition};
}

Expr cost::getOtherwise(const Expr &condition, const Expr &chance) {
  return chance == 1 ? sym::logicalNot(condition) : 1 - condition * chance;
}

Counts CountsSum::get() const {
  Counts counts;
  for (Metric metric : getMetrics())
    counts[metric] = sums[metric].getSum();
  return counts;
}

void CountsSum::add(const Expr &runs, const Counts &own) {
  for (Metric metric : getMetrics())
    if (!own[metric].isZero())
      sums[metric].add(runs * own[metric]);
}

void CountsSum::add(const Place &place, const Counts &own) {
  std::optional<Expr> runs;
  for (Metric metric : getMetrics()) {
    if (own[metric].dependsOn(sym::SymbolKind::Index)) {
      sums[metric].add(place.within(own[metric]).countRuns());
    } else if (!own[metric].isZero()) {
      if (!runs)
        runs = place.countRuns();
      sums[metric].add(*runs * own[metric]);
    }
  }
}

Substitution::Substitution(const Signature &kernel, const Binding &binding,
                           Values values)
    : binding(binding), values(values) {
  auto narrow = [&](const Expr &id, const Expr &narrowed) {
    if (const sym::Atom *symbol = id.getAtom(); symbol && id != narrowed)
      indices[symbol->getName()] = narrowed;
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    sizes.grid[axis] = apply(kernel.grid[axis]);
    sizes.block[axis] = apply(kernel.block[axis]);
    narrow(kernel.getBlockId(axis), sizes.getBlockId(axis));
    narrow(kernel.getThreadId(axis), sizes.getThreadId(axis));
  }
}

Expr Substitution::apply(const Expr &expr) const {
  return sym::closeSums(
      expr.substitute([&](const sym::Symbol &symbol) -> std::optional<Expr> {
        if (symbol.getSymbolKind() == sym::SymbolKind::Index) {
          auto found = indices.find(symbol.getName());
          if (found == indices.end())
            return std::nullopt;
          return found->second;
        }
        if (values == Values::Given &&
            !binding.given.contains(symbol.getName()))
          return std::nullopt;
        return binding.lookup(symbol);
      }));
}

sym::Iteration Substitution::apply(const sym::Iteration &loop) {
  Expr count = apply(loop.count);
  sym::Symbol index = sym::getIndexBelow(loop.index.getName(), count);
  indices[index.getName()] = index;
  return {index, count};
}

Assumption Substitution::apply(const Assumption &assumption) {
  Assumption result = assumption;
  for (sym::Iteration &loop : result.loops)
    loop = apply(loop);
  result.value = apply(assumption.value);
  result.guard = apply(assumption.guard);
  return result;
}

bool cost::holds(const Assumption &assumption, const Signature &kernel) {
  const auto &[least, most] = assumption.range;
  if (assumption.value.getRange().isWithin(assumption.range))
    return true;
  Place place{kernel.getThreadLoops(), assumption.guard};
  append_range(place.loops, assumption.loops);
  auto never = [&](const Expr &violation) {
    return place.within(violation).countRuns().isZero();
  };
  return (!least || never(sym::isLess(assumption.value, *least))) &&
         (!most || never(sym::isLess(*most, assumption.value)));
}
