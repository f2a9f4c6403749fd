//===- Enumerate.cpp - Adding up a sum point by point ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SumProblem.h"
#include "tilecast/Symbolic/Tape.h"
#include "llvm/ADT/STLExtras.h"

#include <array>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::sym;
using namespace tilecast::sym::detail;

/// How many points are evaluated at once.
static constexpr size_t batchSize = 256;
using Batch = std::array<int64_t, batchSize>;

namespace {
/// An expression, reading its variables from columns of points.
struct Evaluator {
  Tape tape;
  SmallVector<const Batch *> inputs;

  bool run(MutableArrayRef<int64_t> results) const {
    SmallVector<ArrayRef<int64_t>, 8> values;
    for (const Batch *column : inputs)
      values.emplace_back(column->data(), results.size());
    return tape.run(values, results);
  }
};
} // namespace

std::optional<Rational> sym::detail::enumerate(const SumProblem &problem) {
  ArrayRef<Variable> variables = problem.variables;
  std::vector<Batch> columns(variables.size());
  Integer denominator = getCommonDenominator(problem.weight);

  // The weight comes first, then the constraints.
  SmallVector<Expr> exprs = {problem.weight * denominator};
  append_range(exprs, problem.constraints);
  SmallVector<Evaluator, 4> evaluators;
  for (const Expr &expr : exprs) {
    std::optional<Tape> tape = Tape::compile(expr);
    if (!tape)
      return std::nullopt;
    Evaluator &evaluator = evaluators.emplace_back(Evaluator{*tape, {}});
    for (const Symbol &input : tape->getInputs())
      for (auto [variable, column] : zip_equal(variables, columns))
        if (variable.symbol == input)
          evaluator.inputs.push_back(&column);
  }

  SmallVector<int64_t> extents;
  int64_t pointsLeft = 1;
  for (const Variable &variable : variables) {
    extents.push_back(variable.extent.value_or(0).getInt64().value_or(0));
    pointsLeft *= extents.back();
  }

  SmallVector<int64_t> point(variables.size(), 0);
  Integer total(0);
  Batch weights{};
  Batch slack{};
  while (pointsLeft > 0) {
    size_t size = std::min<int64_t>(pointsLeft, batchSize);
    pointsLeft -= static_cast<int64_t>(size);
    for (size_t lane = 0; lane < size; ++lane) {
      for (auto [column, value] : zip_equal(columns, point))
        column[lane] = value;
      for (size_t i = 0; i < point.size() && ++point[i] == extents[i]; ++i)
        point[i] = 0;
    }
    if (!evaluators.front().run({weights.data(), size}))
      return std::nullopt;
    for (const Evaluator &constraint : drop_begin(evaluators)) {
      if (!constraint.run({slack.data(), size}))
        return std::nullopt;
      for (size_t lane = 0; lane < size; ++lane)
        weights[lane] = slack[lane] < 0 ? 0 : weights[lane];
    }
    for (size_t lane = 0; lane < size; ++lane)
      total += weights[lane];
  }
  return Rational(total, denominator);
}
