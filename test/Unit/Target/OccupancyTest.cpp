//===- OccupancyTest.cpp - Tests of what fits on a GPU --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Target/Occupancy.h"

#include "gtest/gtest.h"

using namespace tilecast;

static Target get(llvm::StringRef name) {
  return llvm::cantFail(lookupTarget(name));
}

static std::string describe(llvm::StringRef target, BlockResources block) {
  Occupancy occupancy = computeOccupancy(get(target), block);
  return std::to_string(occupancy.blocksPerCore) + " by " +
         getName(occupancy.limiter).str();
}

TEST(Occupancy, NamesTheLimiter) {
  EXPECT_EQ(describe("h100", {256, 32, 0}), "8 by warps");
  EXPECT_EQ(describe("h100", {32, 32, 0}), "32 by blocks");
  // 33 registers round up to 40: 12 warps in each of 4 partitions.
  EXPECT_EQ(describe("h100", {256, 33, 0}), "6 by registers");
  // With the 1 KiB that each block reserves, four need 228.5 KiB.
  EXPECT_EQ(describe("h100", {128, 32, 56 * 1024 + 1}), "3 by shared_memory");
  EXPECT_EQ(describe("h100", {1024, 65, 0}), "0 by registers");
}

TEST(Occupancy, FollowsAmdsRules) {
  EXPECT_EQ(describe("mi300x", {64, 32, 0}), "32 by warps");
  EXPECT_EQ(describe("mi300x", {256, 128, 0}), "4 by registers");
  EXPECT_EQ(describe("mi300x", {256, 32, 32768}), "2 by shared_memory");
}

TEST(Occupancy, LimitsRegistersByBlockSize) {
  EXPECT_EQ(getRegisterLimit(get("h100"), 256), 255);
  EXPECT_EQ(getRegisterLimit(get("h100"), 288), 168);
  EXPECT_EQ(getRegisterLimit(get("h100"), 1024), 64);
}

TEST(Occupancy, SaysWhyALaunchCannotRun) {
  Target h100 = get("h100");
  EXPECT_EQ(findLaunchObstacle(h100, {1, 1, 1}, {1024, 1, 1}, 0, 232448),
            std::nullopt);
  EXPECT_EQ(findLaunchObstacle(h100, {1, 1, 1}, {64, 64, 1}, 0, 0),
            "the block has 4096 threads; h100 allows 1024");
  EXPECT_EQ(findLaunchObstacle(h100, {1, 1, 1}, {1, 1, 128}, 0, 0),
            "the block's z size is 128; h100 allows 1 to 64");
  EXPECT_EQ(findLaunchObstacle(h100, {1, 65536, 1}, {1, 1, 1}, 0, 0),
            "the grid's y size is 65536; h100 allows 1 to 65535");
  EXPECT_EQ(findLaunchObstacle(h100, {1, 1, 1}, {1, 1, 1}, 49153, 0),
            "the kernel declares 49153 bytes of static shared memory; h100 "
            "allows 49152");
  EXPECT_EQ(
      findLaunchObstacle(h100, {1, 1, 1}, {1, 1, 1}, 1, 232448),
      "the block needs 232449 bytes of shared memory; h100 allows 232448");
  EXPECT_EQ(findLaunchObstacle(h100, {1, 1, 1}, {1, 1, 1}, 0, -1),
            "the size of shared memory is negative");
  h100.maxWarpsPerCore = 16;
  EXPECT_EQ(findLaunchObstacle(h100, {1, 1, 1}, {1024, 1, 1}, 0, 0),
            "the block exceeds the warps of a core of h100");
}
