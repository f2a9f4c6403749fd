//===- GuidedSearch.h - Chooses what to measure next ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The model's errors are not independent: if it is too hopeful of one block
// tile, it is so for all candidates that have that tile. So candidates are put
// in groups, by the tiles and options that they share, and
//
//   log(measured / predicted) = a common offset + an effect for each group
//                               + one of the candidate's own.
//
// Each effect is normal around 0 until measurements tighten it. The candidate
// that is expected to improve most on the best time so far is measured next:
// first the model's favourites, then those that resemble a pleasant surprise,
// or that belong to groups of which nothing is known yet.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SEARCH_GUIDEDSEARCH_H
#define TILECAST_SEARCH_GUIDEDSEARCH_H

#include "tilecast/Search/Config.h"

#include <vector>

namespace tilecast {

/// A configuration that may be measured.
struct SearchPoint {
  Config config;
  double predictedUs = 0;
};

/// Its proposals depend only on the points and on what is recorded, in whatever
/// order, so a search that is made anew from a log goes on as it would have.
class GuidedSearch {
public:
  /// The first of `points` is the model's pick, which is proposed first. Their
  /// tiles have a size for each of `isReduction`.
  GuidedSearch(llvm::ArrayRef<SearchPoint> points,
               llvm::ArrayRef<bool> isReduction);

  /// Records the time of a point, or that it failed. Of several, the least
  /// time counts.
  void record(size_t point, std::optional<double> timeUs);
  /// How many points are recorded.
  size_t getNumTried() const;

  /// Up to `count` points that are not recorded, to measure together.
  std::vector<size_t> propose(size_t count) const;

private:
  struct Point {
    /// For each way to group, the number of the point's group.
    llvm::SmallVector<unsigned, 12> groups;
    double logPredicted = 0;
    bool isTried = false;
    std::optional<double> logMeasured;
  };
  class Belief;

  std::vector<Point> points;
};

} // namespace tilecast

#endif // TILECAST_SEARCH_GUIDEDSEARCH_H
