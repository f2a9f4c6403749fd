//===- Occupancy.h - What fits on a GPU -----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TARGET_OCCUPANCY_H
#define TILECAST_TARGET_OCCUPANCY_H

#include "tilecast/Target/Target.h"

namespace tilecast {

/// What one block takes of a core.
struct BlockResources {
  int64_t threads = 1;
  int64_t registersPerThread = 0;
  /// Static and dynamic together.
  int64_t sharedBytes = 0;
};

enum class OccupancyLimiter : uint8_t { Warps, Blocks, Registers, Shared };

/// "warps", "blocks", "registers" or "shared_memory".
llvm::StringRef getName(OccupancyLimiter limiter);

struct Occupancy {
  /// 0 if the block does not fit.
  int64_t blocksPerCore = 0;
  int64_t warpsPerCore = 0;
  /// The first, in the order of the enum, that allows no more blocks.
  OccupancyLimiter limiter = OccupancyLimiter::Warps;
};

/// For NVIDIA's GPUs this is what `cuda_occupancy.h` computes.
Occupancy computeOccupancy(const Target &target, const BlockResources &block);

/// The most registers that each thread of a block of `threads` can have.
int64_t getRegisterLimit(const Target &target, int64_t threads);

/// Why `target` cannot run such a launch; nothing if it can.
std::optional<std::string> findLaunchObstacle(const Target &target,
                                              std::array<int64_t, 3> grid,
                                              std::array<int64_t, 3> block,
                                              int64_t staticSharedBytes,
                                              int64_t dynamicSharedBytes);

} // namespace tilecast

#endif // TILECAST_TARGET_OCCUPANCY_H
