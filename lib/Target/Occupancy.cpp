//===- Occupancy.cpp - What fits on a GPU ---------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Target/Occupancy.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilecast;

StringRef tilecast::getName(OccupancyLimiter limiter) {
  static constexpr StringLiteral names[] = {"warps", "blocks", "registers",
                                            "shared_memory"};
  return names[static_cast<unsigned>(limiter)];
}

static int64_t roundUp(int64_t value, int64_t granule) {
  return divideCeilSigned(value, granule) * granule;
}

/// The registers that one lane of a partition has for all its warps.
static int64_t getLaneRegisters(const Target &target) {
  return target.registersPerCore / target.partitionsPerCore / target.warpSize;
}

Occupancy tilecast::computeOccupancy(const Target &target,
                                     const BlockResources &block) {
  if (block.threads < 1 || block.threads > target.maxThreadsPerBlock)
    return {0, 0, OccupancyLimiter::Warps};
  if (block.registersPerThread > target.maxRegistersPerThread)
    return {0, 0, OccupancyLimiter::Registers};
  if (block.sharedBytes > target.maxSharedBytesPerBlock)
    return {0, 0, OccupancyLimiter::Shared};

  int64_t warps = divideCeilSigned(block.threads, target.warpSize);
  Occupancy result{target.maxWarpsPerCore / warps, 0, OccupancyLimiter::Warps};
  auto limit = [&](int64_t blocks, OccupancyLimiter limiter) {
    if (blocks < result.blocksPerCore)
      result = {blocks, 0, limiter};
  };
  // On AMD's GPUs the limit is that of barriers, which one warp does not need.
  if (target.vendor != Vendor::Amd || warps > 1)
    limit(target.maxBlocksPerCore, OccupancyLimiter::Blocks);
  if (block.registersPerThread > 0) {
    int64_t warpsPerPartition =
        getLaneRegisters(target) /
        roundUp(block.registersPerThread, target.registerGranule);
    limit(warpsPerPartition * target.partitionsPerCore / warps,
          OccupancyLimiter::Registers);
  }
  if (int64_t bytes = block.sharedBytes + target.reservedSharedBytesPerBlock;
      bytes > 0)
    limit(target.sharedBytesPerCore / roundUp(bytes, target.sharedGranuleBytes),
          OccupancyLimiter::Shared);
  result.warpsPerCore = result.blocksPerCore * warps;
  return result;
}

int64_t tilecast::getRegisterLimit(const Target &target, int64_t threads) {
  int64_t warpsPerPartition =
      divideCeilSigned(std::max<int64_t>(threads, 1),
                       target.warpSize * target.partitionsPerCore);
  int64_t registers = getLaneRegisters(target) / warpsPerPartition;
  return std::min(registers - registers % target.registerGranule,
                  target.maxRegistersPerThread);
}

std::optional<std::string>
tilecast::findLaunchObstacle(const Target &target, std::array<int64_t, 3> grid,
                             std::array<int64_t, 3> block,
                             int64_t staticSharedBytes,
                             int64_t dynamicSharedBytes) {
  auto checkSizes = [&](StringRef what, ArrayRef<int64_t> sizes,
                        ArrayRef<int64_t> limits) {
    std::optional<std::string> obstacle;
    for (auto [axis, size, limit] : zip(StringRef("xyz"), sizes, limits))
      if (!obstacle && (size < 1 || size > limit))
        obstacle = formatv("the {0}'s {1} size is {2}; {3} allows 1 to {4}",
                           what, axis, size, target.name, limit);
    return obstacle;
  };
  if (auto obstacle = checkSizes("block", block, target.maxBlockSize))
    return obstacle;
  int64_t threads = block[0] * block[1] * block[2];
  if (threads > target.maxThreadsPerBlock)
    return formatv("the block has {0} threads; {1} allows {2}", threads,
                   target.name, target.maxThreadsPerBlock);
  if (auto obstacle = checkSizes("grid", grid, target.maxGridSize))
    return obstacle;
  if (staticSharedBytes < 0 || dynamicSharedBytes < 0)
    return "the size of shared memory is negative";
  if (staticSharedBytes > target.maxStaticSharedBytes)
    return formatv(
        "the kernel declares {0} bytes of static shared memory; {1} allows {2}",
        staticSharedBytes, target.name, target.maxStaticSharedBytes);
  uint64_t sharedBytes = uint64_t(staticSharedBytes) + dynamicSharedBytes;
  if (sharedBytes > uint64_t(target.maxSharedBytesPerBlock))
    return formatv("the block needs {0} bytes of shared memory; {1} allows {2}",
                   sharedBytes, target.name, target.maxSharedBytesPerBlock);
  Occupancy occupancy =
      computeOccupancy(target, {threads, 1, int64_t(sharedBytes)});
  if (occupancy.blocksPerCore == 0)
    return formatv("the block exceeds the {0} of a core of {1}",
                   getName(occupancy.limiter), target.name);
  return std::nullopt;
}
