//===- Evaluator.cpp - A program's formulas in one launch -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Evaluator.h"

#include "tilecast/Symbolic/Sum.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

/// Taken for a size or a stride that only addresses need and is not given.
static constexpr int64_t typicalSize = 1024;
static constexpr int64_t maxMagnitude = int64_t(1) << 48;

uint64_t model::scramble(uint64_t key) {
  // The finaliser of SplitMix64.
  key += 0x9e3779b97f4a7c15;
  key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9;
  key = (key ^ (key >> 27)) * 0x94d049bb133111eb;
  return key ^ (key >> 31);
}

static int64_t toWord(const sym::Rational &value) {
  return sym::toInt64(value.ceil())
      .value_or(value.isNegative() ? INT64_MIN : INT64_MAX);
}

Evaluator::Evaluator(const Program &program, const cost::Binding &binding,
                     const Geometry &geometry)
    : program(program), geometry(geometry), binding(binding),
      origin(program.formulas.getNumSlots()) {
  for (unsigned slot = numIdSlots; slot < origin.size(); ++slot) {
    const sym::Symbol &symbol = *program.formulas.getSymbol(slot);
    if (std::optional<sym::Rational> value = binding.lookup(symbol))
      origin[slot] = toWord(*value);
    else if (symbol.getSymbolKind() == sym::SymbolKind::Parameter &&
             !symbol.getName().ends_with(".offset"))
      origin[slot] = typicalSize;
  }
  for (std::vector<int64_t> &ids : threadIds)
    ids.reserve(geometry.getThreads());
  for (int64_t z = 0; z < geometry.block[2]; ++z)
    for (int64_t y = 0; y < geometry.block[1]; ++y)
      for (int64_t x = 0; x < geometry.block[0]; ++x) {
        threadIds[0].push_back(x);
        threadIds[1].push_back(y);
        threadIds[2].push_back(z);
      }
}

/// Evaluates in exact arithmetic, at the first of each input's values.
static int64_t evaluateSlowly(const sym::Expr &expr,
                              ArrayRef<ArrayRef<int64_t>> inputs) {
  SmallVector<sym::Symbol> symbols = expr.getSymbols();
  sym::Expr value = expr.substitute([&](const sym::Symbol &symbol) {
    size_t position = find(symbols, symbol) - symbols.begin();
    int64_t input = position < inputs.size() ? inputs[position].front() : 0;
    const sym::Range &range = symbol.getRange();
    return sym::Expr(std::min(std::max(input, range.min.value_or(INT64_MIN)),
                              range.max.value_or(INT64_MAX)));
  });
  return toWord(sym::estimateSums(value));
}

void Evaluator::run(unsigned id, const Point &point,
                    function_ref<ArrayRef<int64_t>(unsigned)> getOverride,
                    ArrayRef<int64_t> data,
                    MutableArrayRef<int64_t> results) const {
  const Formula &formula = program.formulas[id];
  SmallVector<ArrayRef<int64_t>, 12> inputs;
  for (unsigned slot : formula.slots) {
    ArrayRef<int64_t> values = getOverride(slot);
    if (formula.hasData && program.formulas.getSymbol(slot)->getSymbolKind() ==
                               sym::SymbolKind::Data)
      values = data;
    inputs.push_back(values.empty() ? ArrayRef(point[slot]) : values);
  }
  if (!formula.tape || !formula.tape->run(inputs, results))
    fill(results, evaluateSlowly(formula.expr, inputs));
  uint64_t bits = 0;
  for (int64_t result : results)
    bits |= uint64_t(result) + maxMagnitude;
  if (bits >= 2 * maxMagnitude)
    for (int64_t &result : results)
      result = std::clamp(result, -maxMagnitude, maxMagnitude);
}

std::optional<int64_t> Evaluator::findBlockWide(unsigned id,
                                                const Point &point) const {
  const Formula &formula = program.formulas[id];
  if (!formula.variesByThread)
    return evaluate(id, point);
  if (!formula.tape)
    return std::nullopt;
  std::array<std::array<int64_t, 2>, 3> ends{};
  SmallVector<ArrayRef<int64_t>, 12> inputs;
  for (unsigned slot : formula.slots) {
    if (slot < blockSlot)
      ends[slot][1] = geometry.block[slot] - 1;
    inputs.push_back(slot < blockSlot ? ArrayRef<int64_t>(ends[slot])
                                      : ArrayRef(point[slot]));
  }
  return formula.tape->findFixedResult(inputs);
}

int64_t Evaluator::evaluate(unsigned formula, const Point &point) const {
  int64_t result = 0;
  if (!program.formulas[formula].expr.isZero())
    evaluateAlong(formula, point, none, {}, result);
  return result;
}

void Evaluator::evaluateThreads(unsigned formula, const Point &point,
                                int64_t first, MutableArrayRef<int64_t> results,
                                ArrayRef<int64_t> data) const {
  run(
      formula, point,
      [&](unsigned slot) -> ArrayRef<int64_t> {
        if (slot >= blockSlot)
          return {};
        return ArrayRef(threadIds[slot])
            .slice(first, geometry.block[slot] == 1 ? 1 : results.size());
      },
      data, results);
}

void Evaluator::evaluateAlong(unsigned formula, const Point &point,
                              unsigned slot, ArrayRef<int64_t> values,
                              MutableArrayRef<int64_t> results,
                              ArrayRef<int64_t> data) const {
  run(
      formula, point,
      [&](unsigned other) {
        return other == slot ? values : ArrayRef<int64_t>();
      },
      data, results);
}

void Evaluator::setThread(Point &point, int64_t thread) const {
  for (unsigned axis = 0; axis < 3; ++axis)
    point[threadSlot + axis] = threadIds[axis][thread];
}

std::optional<double> Evaluator::getValue(const sym::Expr &expr) const {
  if (expr.isConstant())
    return expr.getConstantTerm().toDouble();
  sym::Expr value = binding.apply(expr);
  if (!value.isConstant())
    return std::nullopt;
  return value.getConstantTerm().toDouble();
}
