//===- Linear.cpp - Huber regression with selected features ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fitting.h"

#include <Eigen/Cholesky>
#include <numeric>

using namespace tilecast;
using namespace tilecast::calibration;
using Eigen::MatrixXd;
using Eigen::VectorXd;

static constexpr unsigned selectionFolds = 5;
static constexpr unsigned reweightings = 15;
static constexpr double ridge = 0.01;
/// A regressor is kept if it cuts the left-out error by this share.
static constexpr double leastGain = 0.005;

namespace {
using Columns = std::vector<int>;

/// Weighted least squares, as the sums of the products of all the columns. The
/// last is the goal.
struct Moments {
  MatrixXd sums;

  /// Weights for every regressor, which are 0 outside `chosen`.
  VectorXd solve(const Columns &chosen) const {
    MatrixXd normal = sums(chosen, chosen);
    normal.diagonal().array() += ridge;
    VectorXd goal = sums(chosen, sums.cols() - 1);
    VectorXd solution = normal.llt().solve(goal);
    VectorXd weights = VectorXd::Zero(sums.cols());
    weights(chosen) = solution;
    weights[sums.cols() - 1] = -1;
    return weights;
  }
};
} // namespace

static Moments getMoments(const MatrixXd &rows, const VectorXd &weights) {
  MatrixXd weighted = weights.asDiagonal() * rows;
  return {rows.transpose() * weighted};
}

/// Fits by reweighting, and leaves in `robust` the samples' final weights.
static VectorXd fitHuber(const TrainingSet &set, const MatrixXd &rows,
                         const Columns &chosen, VectorXd &robust) {
  Eigen::Map<const VectorXd> given(set.weights.data(), rows.rows());
  robust = given;
  VectorXd weights;
  for (unsigned round = 0; round < reweightings; ++round) {
    weights = getMoments(rows, robust).solve(chosen);
    VectorXd errors = rows * weights;
    robust = given.array() * huberWidth / errors.array().abs().max(huberWidth);
  }
  return weights;
}

/// Adds regressors one by one while they help on families that are left out.
static Columns selectColumns(const TrainingSet &set, const MatrixXd &rows,
                             const VectorXd &robust, const Columns &all) {
  Moments whole = getMoments(rows, robust);
  bool byFamily = *llvm::max_element(set.families) >= selectionFolds;
  std::vector<Moments> folds;
  for (unsigned fold = 0; fold < selectionFolds; ++fold) {
    VectorXd weights = robust;
    for (auto [index, family] : llvm::enumerate(set.families))
      if ((byFamily ? family : index) % selectionFolds != fold)
        weights[Eigen::Index(index)] = 0;
    folds.push_back(getMoments(rows, weights));
  }
  auto getError = [&](const Columns &chosen) {
    double error = 0;
    for (const Moments &fold : folds) {
      VectorXd weights = Moments{whole.sums - fold.sums}.solve(chosen);
      error += weights.dot(fold.sums * weights);
    }
    return error;
  };

  for (Columns chosen{0};;) {
    Columns best = chosen;
    double least = getError(chosen) * (1 - leastGain);
    for (int column : all) {
      if (llvm::is_contained(chosen, column))
        continue;
      Columns trial = chosen;
      trial.push_back(column);
      if (double error = getError(trial); error < least)
        std::tie(least, best) = {error, trial};
    }
    if (best == chosen)
      return chosen;
    chosen = best;
  }
}

void calibration::fitLinear(const TrainingSet &set, const Target &target,
                            model::FittedModel &model) {
  auto count = int(model.linear.size());
  MatrixXd rows(set.size(), count + 1);
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    model::Regressors regressors =
        model::computeLinearRegressors(set.samples[row].launches[0], target);
    for (int column = 0; column < count; ++column)
      rows(row, column) = regressors[column].value;
    rows(row, count) = set.logTimes[row];
  }
  Columns all(count);
  std::iota(all.begin(), all.end(), 0);
  VectorXd robust;
  fitHuber(set, rows, all, robust);
  VectorXd weights =
      fitHuber(set, rows, selectColumns(set, rows, robust, all), robust);
  model.linear.assign(weights.data(), weights.data() + count);
}
