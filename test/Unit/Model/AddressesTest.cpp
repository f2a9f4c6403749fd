//===- AddressesTest.cpp - Worked examples of address patterns ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Model/Addresses.h"

#include "gtest/gtest.h"

#include <set>

using namespace tilecast::model;

static constexpr uint64_t allLanes = 0xffffffff;

static std::vector<int64_t> getLanes(int64_t stride, int64_t start = 0) {
  std::vector<int64_t> offsets(32);
  for (int64_t lane = 0; lane < 32; ++lane)
    offsets[lane] = start + lane * stride;
  return offsets;
}

TEST(Sectors, FollowTheStride) {
  EXPECT_EQ(countUnits(getLanes(0), 32, 32), 1);
  EXPECT_EQ(countUnits(getLanes(4), 32, 32), 4);
  EXPECT_EQ(countUnits(getLanes(8), 32, 32), 8);
  EXPECT_EQ(countUnits(getLanes(4096), 32, 32), 32);
  EXPECT_EQ(countUnits(getLanes(8), 128, 128), 2);
}

TEST(Sectors, FollowTheAlignment) {
  EXPECT_EQ(countUnits(getLanes(4, -4), 32, 32), 5);
  // One shift in eight is aligned.
  EXPECT_EQ(countUnits(getLanes(4), 32, 4), 4.875);
}

TEST(Banks, ConflictOnStridesThatShareAFactorWith32) {
  EXPECT_EQ(countBankPasses(getLanes(0), allLanes, 4), 1u);
  EXPECT_EQ(countBankPasses(getLanes(4), allLanes, 4), 1u);
  EXPECT_EQ(countBankPasses(getLanes(8), allLanes, 4), 2u);
  EXPECT_EQ(countBankPasses(getLanes(128), allLanes, 4), 32u);
  EXPECT_EQ(countBankPasses(getLanes(132), allLanes, 4), 1u);
  EXPECT_EQ(countBankPasses(getLanes(128), 0xf, 4), 4u);
  EXPECT_EQ(countBankPasses(getLanes(2), allLanes, 2), 1u);
}

TEST(Banks, ServeWideAccessesInParts) {
  EXPECT_EQ(countBankPasses(getLanes(8), allLanes, 8), 2u);
  EXPECT_EQ(countBankPasses(getLanes(16), allLanes, 16), 4u);
  EXPECT_EQ(countBankPasses(getLanes(32), allLanes, 16), 8u);
  EXPECT_EQ(countBankPasses(getLanes(0), allLanes, 16), 2u);
}

TEST(Banks, SerialiseAtomicsOnOneWord) {
  EXPECT_EQ(countBankPasses(getLanes(0), allLanes, 4, /*isAtomic=*/true), 32u);
}

TEST(Lattice, FindsTheAxesOfATile) {
  std::vector<int64_t> offsets;
  for (int64_t x = 0; x < 16; ++x)
    for (int64_t y = 0; y < 8; ++y)
      offsets.push_back(4 * x + 4000 * y);
  Lattice tile = Lattice::fit(offsets);
  ASSERT_EQ(tile.getAxes().size(), 2u);
  EXPECT_EQ(tile.getAxes()[0].stride, 4);
  EXPECT_EQ(tile.getAxes()[0].count, 16);
  EXPECT_EQ(tile.getAxes()[1].stride, 4000);
  EXPECT_EQ(tile.getAxes()[1].count, 8);
}

TEST(Lattice, MeasuresWhatEnumerationFinds) {
  // A 32 x 8 tile in rows of 4096 bytes, under a square window.
  for (int64_t window : {1, 3, 5, 9})
    for (int64_t step : {4, 8, 64}) {
      Lattice lattice;
      lattice.add(step, 32);
      lattice.add(4096, 8);
      lattice.add(step, double(window));
      lattice.add(4096, double(window));
      std::set<int64_t> sectors;
      for (int64_t x = 0; x < 31 + window; ++x)
        for (int64_t y = 0; y < 7 + window; ++y)
          sectors.insert((x * step + y * 4096) / 32);
      EXPECT_EQ(lattice.measure(4, 32, 0, 128), double(sectors.size()))
          << "window " << window << ", step " << step;
    }
}
