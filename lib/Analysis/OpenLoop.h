//===- OpenLoop.h - Loops that run until a condition fails ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_ANALYSIS_OPENLOOP_H
#define TILECAST_LIB_ANALYSIS_OPENLOOP_H

#include "CarriedValues.h"

namespace tilecast::analysis {

/// An `scf.while`, or a cycle of blocks. Its count is solved from its exit
/// condition while its body is walked.
///
/// If the condition holds n times, the code before it runs n + 1 times and the
/// code after it n times: a loop of n + 1 around a branch. Where only index
/// arithmetic comes before, as in a lowered `for`, that becomes a loop of n.
class OpenLoop {
public:
  /// `op` carries the hint. `testsLast` says that the whole body comes before
  /// the condition.
  OpenLoop(TreeBuilder &tree, mlir::Operation *op, bool testsLast)
      : tree(tree), op(op), loop(tree.makeLoop(op)), testsLast(testsLast) {}

  cost::Loop &getLoop() { return loop; }

  /// Counts the loop by the condition under which it goes on. Returns that
  /// condition in terms of the counter alone.
  Expr solve(const Expr &condition);
  bool isSolved() const { return passes.has_value(); }

  /// Adds the loop to the tree, once its body has been filled.
  void finish();

  /// What a fact or a condition of the last trip is after the loop.
  Fact getAtExit(Fact fact);
  Expr getAtExit(const Expr &expr);

private:
  TreeBuilder &tree;
  mlir::Operation *op;
  cost::Loop loop;
  bool testsLast;
  /// How often the condition holds.
  std::optional<Expr> passes;
};

} // namespace tilecast::analysis

#endif // TILECAST_LIB_ANALYSIS_OPENLOOP_H
