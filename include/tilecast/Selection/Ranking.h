//===- Ranking.h - Ranking a problem's configurations ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_RANKING_H
#define TILECAST_SELECTION_RANKING_H

#include "tilecast/Codegen/Matmul.h"
#include "tilecast/Model/Model.h"

namespace tilecast {

struct Candidate {
  Config config;
  Resources resources;
  /// As the model predicts it.
  double timeUs = 0;
};

struct Ranking {
  /// Fastest first; of two that are as fast, the lesser configuration first.
  std::vector<Candidate> best;
  /// How many configurations were legal.
  size_t numLegal = 0;
};

/// The model's prediction for the kernel that `schedule` is emitted as.
Prediction predict(const MatmulSchedule &schedule, const TimeModel &model);

/// The `count` fastest of the legal `configs`, whose order does not matter.
/// Fails, with a reason, if none is legal.
llvm::Expected<Ranking> rankConfigs(const MatmulProblem &problem,
                                    llvm::ArrayRef<Config> configs,
                                    const TimeModel &model, size_t count = 1);

} // namespace tilecast

#endif // TILECAST_SELECTION_RANKING_H
