//===- Limits.cpp - Whether a tiled kernel fits a GPU ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Limits.h"

#include "tilecast/Support/Error.h"
#include "tilecast/Target/Occupancy.h"

/// MLIR lowers the start of dynamic shared memory to a static variable, which
/// takes up this much once aligned.
static constexpr int64_t staticSharedBytes = 16;

llvm::Error tilecast::checkLimits(const Resources &resources,
                                  const Target &target) {
  if (std::optional<std::string> obstacle =
          findLaunchObstacle(target, resources.grid, {resources.threads, 1, 1},
                             staticSharedBytes, resources.sharedBytes))
    return llvm::createStringError(*obstacle);
  if (int64_t limit = getRegisterLimit(target, resources.threads);
      resources.registers > limit)
    return makeError("a thread needs at least {0} registers; in a block of {1} "
                     "threads, {2} allows {3}",
                     resources.registers, resources.threads, target.name,
                     limit);
  return llvm::Error::success();
}
