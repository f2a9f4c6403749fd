//===- TileSpaceTest.cpp - Tests of the tile space ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/TileSpace.h"

#include "gmock/gmock.h"

using namespace tilecast;

static std::vector<Config> enumerate(int64_t m, int64_t n, int64_t k) {
  return enumerateMatmulConfigs(m, n, k, llvm::cantFail(lookupTarget("h100")));
}

TEST(TileSpace, IsValidSortedAndUnique) {
  std::vector<Config> configs = enumerate(700, 900, 300);
  ASSERT_GT(configs.size(), 100U);
  for (const Config &config : configs)
    EXPECT_EQ(toString(verify(config)), "");
  for (size_t i = 1; i < configs.size(); ++i)
    EXPECT_TRUE(configs[i - 1] < configs[i]);
}

TEST(TileSpace, OffersOrdinaryTilesForPrimeSizes) {
  EXPECT_THAT(enumerate(1013, 2011, 4093),
              testing::Contains(Config{{64, 64, 16}, {}, {8, 8, 16}}));
}

TEST(TileSpace, FollowsANarrowProblem) {
  std::vector<Config> configs = enumerate(3, 5000, 2000);
  // All but the one configuration that every problem is offered.
  EXPECT_EQ(
      llvm::count_if(configs,
                     [](const Config &config) { return config.block[0] > 4; }),
      1);
  EXPECT_GT(configs.size(), 10U);
}

TEST(TileSpace, FollowsATallProblemWithFewColumns) {
  EXPECT_THAT(enumerate(20000000, 2, 3),
              testing::Contains(Config{{256, 2, 4}, {}, {2, 2, 4}}));
}
