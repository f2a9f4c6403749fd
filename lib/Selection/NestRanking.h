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

/// The model's prediction for the one launch in `detached`, on `grid`.
Prediction predict(const DetachedLaunch &detached,
                   const std::array<int64_t, 3> &grid, const TimeModel &model);

/// Sorts the legal candidates in `ranking.best`, and keeps those that `options`
/// ask for. Fails, with the first that was illegal, if there are none.
llvm::Expected<Ranking> finishRanking(Ranking ranking, const Target &target,
                                      const RankingOptions &options);

/// Decides on the outermost loop `op`, whose configuration, if it has one, must
/// be legal.
Decision decideOnNest(mlir::Operation *op, NestMatcher &matcher,
                      const TimeModel &model, const SelectionOptions &options);

} // namespace tilecast

#endif // TILECAST_LIB_SELECTION_NESTRANKING_H
