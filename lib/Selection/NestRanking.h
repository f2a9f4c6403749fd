//===- NestRanking.h - Ranks the configurations of loop nests -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_SELECTION_NESTRANKING_H
#define TILECAST_LIB_SELECTION_NESTRANKING_H

#include "tilecast/Codegen/Nest.h"
#include "tilecast/Selection/Selection.h"

namespace tilecast {

/// Decides on the outermost loop `op`, whose configuration, if it has one, must
/// be legal.
Decision decideOnNest(mlir::Operation *op, NestMatcher &matcher,
                      const TimeModel &model, const SelectionOptions &options);

} // namespace tilecast

#endif // TILECAST_LIB_SELECTION_NESTRANKING_H
