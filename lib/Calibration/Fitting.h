//===- Fitting.h - The fits of each kind of model -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CALIBRATION_FITTING_H
#define TILECAST_LIB_CALIBRATION_FITTING_H

#include "tilecast/Calibration/Calibration.h"

namespace tilecast::calibration {

/// Errors in the logarithm of a time beyond this count linearly.
inline constexpr double huberWidth = 0.1;

/// Samples, with what every fit needs to know about them.
struct TrainingSet {
  explicit TrainingSet(llvm::ArrayRef<Sample> samples);

  /// For each sample: a robust, weighted mean of `values` over its problem.
  std::vector<double> getProblemMeans(llvm::ArrayRef<double> values) const;
  size_t size() const { return samples.size(); }

  llvm::ArrayRef<Sample> samples;
  std::vector<double> logTimes;
  /// 1 for the fastest variant of a problem, and less for slower ones.
  std::vector<double> weights;
  /// Numbered in order of appearance.
  std::vector<unsigned> problems, families;
};

/// Each improves its part of `model`.
void fitFormulas(const TrainingSet &set, const Target &target,
                 model::FittedModel &model);
/// Takes only samples of one launch.
void fitLinear(const TrainingSet &set, const Target &target,
               model::FittedModel &model);
void fitPhysical(const TrainingSet &set, const Target &target,
                 model::HybridModel &model);
/// Needs the physical coefficients.
void fitCorrection(const TrainingSet &set, const Target &target,
                   model::HybridModel &model);

} // namespace tilecast::calibration

#endif // TILECAST_LIB_CALIBRATION_FITTING_H
