//===- Selection.h - Choosing tiles for the ops of a program --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_SELECTION_H
#define TILECAST_SELECTION_SELECTION_H

#include "mlir/IR/Operation.h"
#include "tilecast/Selection/Ranking.h"

namespace tilecast {

/// What was decided for one op.
struct Decision {
  mlir::Operation *op = nullptr;
  /// The ops that its kernel stands in for, which get no decision of their own.
  llvm::SmallVector<mlir::Operation *, 1> fused;
  /// Whether the op came with a configuration, which is then the only one.
  bool isGiven = false;
  /// Empty if the op is declined.
  Ranking ranking;
  /// Why it is.
  std::string reason;

  bool isSelected() const { return !ranking.best.empty(); }
};

/// Decides on each linalg op and outermost loop nest in the host code under
/// `root`, in program order, keeping `count` candidates for each. It changes no
/// IR. Fails, with an error on the op, if a given configuration is not legal.
mlir::FailureOr<std::vector<Decision>>
selectTiles(mlir::Operation *root, const TimeModel &model, size_t count = 1);

} // namespace tilecast

#endif // TILECAST_SELECTION_SELECTION_H
