//===- Trips.h - When a loop's condition first fails ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_ANALYSIS_TRIPS_H
#define TILECAST_LIB_ANALYSIS_TRIPS_H

#include "TreeBuilder.h"

namespace tilecast::analysis {

struct Trips {
  /// The first value of the counter at which a known part of the condition
  /// fails; unset if none ever does.
  std::optional<Expr> bound;
  /// Whether every part is known, so that the bound is the count.
  bool isExact = true;
};

/// Solves `condition`, under which a loop goes on, for its `counter`. What has
/// to be assumed of signs and divisibility is assumed in `tree`.
Trips solveTrips(const Expr &condition, const sym::Symbol &counter,
                 TreeBuilder &tree);

} // namespace tilecast::analysis

#endif // TILECAST_LIB_ANALYSIS_TRIPS_H
