//===- Limits.h - Whether a tiled kernel fits a GPU -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SEARCH_LIMITS_H
#define TILECAST_SEARCH_LIMITS_H

#include "tilecast/Target/Target.h"

namespace tilecast {

/// What one launch of a generated kernel needs.
struct Resources {
  std::array<int64_t, 3> grid{1, 1, 1};
  int64_t threads = 1;
  int64_t sharedBytes = 0;
  /// The least with which a thread does not spill.
  int64_t registers = 0;
};

/// Fails with the first limit of `target` that `resources` exceeds.
llvm::Error checkLimits(const Resources &resources, const Target &target);

} // namespace tilecast

#endif // TILECAST_SEARCH_LIMITS_H
