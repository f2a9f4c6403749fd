//===- Evaluator.h - A program's formulas in one launch -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_MODEL_EVALUATOR_H
#define TILECAST_LIB_MODEL_EVALUATOR_H

#include "Program.h"
#include "tilecast/Cost/Launch.h"

namespace tilecast::model {

/// A value for each slot.
using Point = llvm::SmallVector<int64_t, 20>;

/// The sizes of a launch that the target can run.
struct Geometry {
  std::array<int64_t, 3> grid{1, 1, 1};
  std::array<int64_t, 3> block{1, 1, 1};
  int64_t warpSize = 32;

  int64_t getThreads() const { return block[0] * block[1] * block[2]; }
  int64_t getWarps() const { return (getThreads() + warpSize - 1) / warpSize; }
  double getBlocks() const {
    return double(grid[0]) * double(grid[1]) * double(grid[2]);
  }
};

/// Results are cut to 48 bits, so that sums of a few cannot overflow.
class Evaluator {
public:
  Evaluator(const Program &program, const cost::Binding &binding,
            const Geometry &geometry);

  /// The launch's parameters, with every id and counter at 0. A parameter that
  /// is not given has a typical value.
  const Point &getOrigin() const { return origin; }

  int64_t evaluate(unsigned formula, const Point &point) const;

  /// The value in every thread of a block, if it is plainly the same in all.
  std::optional<int64_t> findBlockWide(unsigned formula,
                                       const Point &point) const;

  /// For consecutive threads of a block. `data` is the value, in each thread or
  /// in all, of every symbol that stands for loaded data.
  void evaluateThreads(unsigned formula, const Point &point, int64_t first,
                       llvm::MutableArrayRef<int64_t> results,
                       llvm::ArrayRef<int64_t> data = {}) const;

  /// For each of the `values` of one slot.
  void evaluateAlong(unsigned formula, const Point &point, unsigned slot,
                     llvm::ArrayRef<int64_t> values,
                     llvm::MutableArrayRef<int64_t> results,
                     llvm::ArrayRef<int64_t> data = {}) const;

  void setThread(Point &point, int64_t thread) const;

  /// The value of an expression of parameters, if they are all given.
  std::optional<double> getValue(const sym::Expr &expr) const;

  const Program &program;
  const Geometry geometry;

private:
  void run(unsigned formula, const Point &point,
           llvm::function_ref<llvm::ArrayRef<int64_t>(unsigned)> getOverride,
           llvm::ArrayRef<int64_t> data,
           llvm::MutableArrayRef<int64_t> results) const;

  const cost::Binding &binding;
  Point origin;
  std::array<std::vector<int64_t>, 3> threadIds;
};

/// The same well-mixed bits for the same `key` on every run.
uint64_t scramble(uint64_t key);

} // namespace tilecast::model

#endif // TILECAST_LIB_MODEL_EVALUATOR_H
