//===- OpenLoop.cpp - Loops that run until a condition fails --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenLoop.h"

#include "Trips.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::analysis;

Expr OpenLoop::solve(const Expr &condition) {
  Trips trips{std::nullopt, false};
  if (!tree.prefersHint(op, tripsHintName, condition))
    trips = solveTrips(condition, loop.index, tree);
  tree.commitPremises();
  if (trips.isExact && trips.bound) {
    passes = trips.bound;
  } else {
    // The unknown counts runs of the body, which a last test exceeds by none.
    int64_t extra = testsLast ? 1 : 0;
    if (trips.bound)
      *trips.bound += extra;
    passes = tree.makeUnknownTrips(op, loop, extra, trips.bound) - extra;
  }
  loop.count = passes.value_or(0) + 1;
  return sym::isLess(loop.index, loop.count - 1);
}

void OpenLoop::finish() {
  Expr count = passes.value_or(0);
  std::vector<cost::Item> &items = loop.body.items;
  auto *branch =
      items.size() == 1 ? std::get_if<cost::Branch>(items.data()) : nullptr;
  cost::Loop finished = {loop.index,   loop.count, std::move(loop.body),
                         loop.carried, loop.id,    loop.location};
  if (branch && branch->chance == 1 && branch->otherwise.items.empty() &&
      branch->otherwise.indexOps == 0 &&
      branch->condition == sym::isLess(loop.index, count)) {
    cost::Body body = std::move(branch->taken);
    tree.getBody().indexOps += finished.body.indexOps;
    body.indexOps += finished.body.indexOps;
    finished.body = std::move(body);
    finished.count = count;
  }
  tree.add(std::move(finished));
}

Expr OpenLoop::getAtExit(const Expr &expr) {
  constexpr unsigned maxSize = 1024;
  if (!expr.dependsOn(loop.index))
    return expr;
  Expr last = passes.value_or(0);
  if (isGuessed(last) || uint64_t{expr.getSize()} * last.getSize() > maxSize)
    return tree.makeData(expr.getRange());
  return expr.substitute(loop.index, last);
}

Fact OpenLoop::getAtExit(Fact fact) {
  if (fact.integer)
    fact.integer = getAtExit(*fact.integer);
  for (const cost::CarriedValue &carried : loop.carried)
    if (fact.id && (fact.id == carried.argument || fact.id == carried.next))
      fact.id = carried.result;
  if (fact.view) {
    View view = *fact.view;
    for (std::optional<Expr> *bytes : {&view.startBytes, &view.baseBytes})
      if (std::optional<Expr> &known = *bytes)
        known = getAtExit(*known);
    for (Expr &expr : llvm::concat<Expr>(view.sizes, view.strides))
      expr = getAtExit(expr);
    fact.view = std::make_shared<View>(std::move(view));
  }
  return fact;
}
