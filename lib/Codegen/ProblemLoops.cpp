//===- ProblemLoops.cpp - How a problem's offsets follow its loops --------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Codegen/Problem.h"

using namespace mlir;
using namespace tilecast;

Expr Problem::addLoop(const Expr &extent, bool isReduction) {
  loops.push_back(
      {sym::getIndexBelow("d" + std::to_string(loops.size()), extent), extent,
       isReduction});
  return extent == 1 ? Expr() : Expr(loops.back().index);
}

int64_t Problem::getTypical(const Expr &expr) const {
  if (expr.isConstant())
    return expr.getInt64().value_or(INT64_MAX);
  Expr value =
      expr.substitute([&](const sym::Symbol &symbol) -> std::optional<Expr> {
        for (const Parameter &parameter : parameters)
          if (parameter.symbol == symbol)
            return parameter.typical;
        return std::nullopt;
      });
  return value.getInt64().value_or(INT64_MAX);
}

Expr Problem::at(const Expr &expr, ArrayRef<Expr> point) const {
  return expr.substitute([&](const sym::Symbol &symbol) -> std::optional<Expr> {
    for (auto [loop, position] : llvm::zip_equal(loops, point))
      if (loop.index == symbol)
        return position;
    return std::nullopt;
  });
}

std::optional<Expr> Problem::getStride(const Expr &offset,
                                       unsigned loop) const {
  if (!dependsOnLoop(offset, loop))
    return Expr();
  auto coefficients = sym::getCoefficients(offset, loops[loop].index);
  if (!coefficients || coefficients->size() != 2 ||
      coefficients->back().dependsOn(sym::SymbolKind::Index))
    return std::nullopt;
  return coefficients->back();
}

int64_t Problem::getAccessWidth(const Element &element, unsigned loop) const {
  const Operand &operand = operands[element.operand];
  const auto &[index, extent, isReduction] = loops[loop];
  int64_t width = getMaxWidth(operand.type);
  for (; width > 1; width /= 2) {
    if (operand.alignment % (width * getStorageBytes(operand.type)) != 0 ||
        getKnownMultiple(extent) % width != 0)
      continue;
    sym::Symbol lane = sym::getIndexBelow("lane", width);
    Expr first = sym::getIndexBelow("first", sym::floorDiv(extent, width));
    Expr start = element.offset.substitute(index, first * width + lane) - lane;
    if (!start.dependsOn(lane) && getKnownMultiple(start) % width == 0)
      break;
  }
  return width;
}

static bool isContiguous(const Problem &problem, const Expr &offset,
                         unsigned outer, unsigned inner) {
  std::optional<Expr> outerStride = problem.getStride(offset, outer);
  std::optional<Expr> innerStride = problem.getStride(offset, inner);
  return outerStride && innerStride &&
         *outerStride == *innerStride * problem.loops[inner].extent;
}

bool Problem::areContiguous(unsigned outer, unsigned inner) const {
  if (loops[outer].extent == 1 || loops[inner].extent == 1)
    return true;
  auto holdsFor = [&](const auto &item) {
    return isContiguous(*this, item.element.offset, outer, inner);
  };
  return llvm::all_of(nodes, holdsFor) && llvm::all_of(writes, holdsFor);
}

/// Sets the positions of the loops in `group`, as far as `offset` is concerned,
/// when the merged loop is at `merged`. A run of contiguous loops is left in
/// one piece, on the innermost.
static void splitPosition(const Problem &problem, const Expr &offset,
                          Loops group, const Expr &merged, Point &point) {
  llvm::erase_if(
      group, [&](unsigned loop) { return problem.loops[loop].extent == 1; });
  Expr weight = 1;
  while (!group.empty()) {
    unsigned innermost = group.pop_back_val();
    Expr length = problem.loops[innermost].extent;
    for (unsigned inner = innermost;
         !group.empty() &&
         isContiguous(problem, offset, group.back(), inner);) {
      inner = group.pop_back_val();
      length *= problem.loops[inner].extent;
    }
    if (problem.dependsOnLoop(offset, innermost)) {
      Expr rest = sym::floorDiv(merged, weight);
      point[innermost] = group.empty() ? rest : sym::mod(rest, length);
    }
    weight *= length;
  }
}

Problem Problem::mergeLoops(ArrayRef<Loops> groups) const {
  Problem merged = *this;
  merged.loops.clear();
  Point positions;
  for (const Loops &group : groups) {
    Expr extent = 1;
    bool isReduction = false;
    for (unsigned loop : group) {
      extent *= loops[loop].extent;
      if (loop == group.front() || loops[loop].extent != 1)
        isReduction = loops[loop].isReduction;
    }
    positions.push_back(merged.addLoop(extent, isReduction));
  }
  auto rewrite = [&](Expr &offset) {
    if (offset.isConstant())
      return;
    Point point(loops.size());
    for (auto [group, position] : llvm::zip_equal(groups, positions))
      splitPosition(*this, offset, group, position, point);
    offset = at(offset, point);
  };
  for (Node &node : merged.nodes)
    rewrite(node.element.offset);
  for (Write &write : merged.writes)
    rewrite(write.element.offset);
  return merged;
}
