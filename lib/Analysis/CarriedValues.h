//===- CarriedValues.h - Values that change from trip to trip -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_ANALYSIS_CARRIEDVALUES_H
#define TILECAST_LIB_ANALYSIS_CARRIEDVALUES_H

#include "Facts.h"

namespace tilecast::analysis {

/// The values that a loop hands from one trip to the next. An integer that
/// stays, or changes by a fixed step or by a power of two, gets a closed form
/// in the loop's counter; the others become the loop's data.
class CarriedValues {
public:
  /// How the analysis may look into a loop before it has walked it.
  struct Inside {
    llvm::function_ref<bool(mlir::Value)> contains;
    /// The one value that an argument of an inner block stands for, or null.
    llvm::function_ref<mlir::Value(mlir::BlockArgument)> getForwarded;
  };

  /// `nextValues` has null for an argument that has no single next value.
  CarriedValues(Facts &facts, TreeBuilder &tree, mlir::ValueRange arguments,
                llvm::ArrayRef<Fact> initial,
                llvm::ArrayRef<mlir::Value> nextValues, Inside inside);

  /// Gives the arguments their facts for the body of `loop`.
  void enter(cost::Loop &loop);
  /// Records what one trip hands on, at the end of the body.
  void handOn(cost::Loop &loop, llvm::ArrayRef<Fact> next);
  /// The facts after all `loop.count` trips.
  llvm::SmallVector<Fact> getResults(const cost::Loop &loop);

private:
  enum class Change : uint8_t { Unknown, None, Add, Double, Halve };
  struct Entry {
    mlir::Value argument;
    Fact initial;
    Change change = Change::Unknown;
    /// What is added, or by how many bits the value is shifted.
    Expr step;
    /// The position in `Loop::carried`, if the change is unknown.
    size_t position = 0;
  };

  /// `value` in terms of the facts that the arguments have for now.
  Fact speculate(mlir::Value value, Inside inside,
                 llvm::DenseSet<mlir::Value> &done, unsigned depth);
  void findChanges(llvm::ArrayRef<mlir::Value> nextValues, Inside inside,
                   bool assumeNonNegative);
  Fact getAfter(const Entry &entry, const Expr &trips);

  Facts &facts;
  TreeBuilder &tree;
  llvm::SmallVector<Entry, 0> entries;
};

/// Whether `count` is a guess, so that nothing exact can be derived from it.
bool isGuessed(const Expr &count);

} // namespace tilecast::analysis

#endif // TILECAST_LIB_ANALYSIS_CARRIEDVALUES_H
