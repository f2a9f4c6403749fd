//===- CoverTest.cpp - Tests of covering sizes with variants --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Cover.h"

#include "gmock/gmock.h"

#include <cmath>

using namespace tilecast;
using testing::ElementsAre;
using testing::IsEmpty;

static size_t countHolders(const std::vector<SizeBox> &boxes,
                           const Tile &sizes) {
  return llvm::count_if(
      boxes, [&](const SizeBox &box) { return Variant{{box}}.covers(sizes); });
}

TEST(Cover, ALoneLoopHasACellForEachBucket) {
  std::vector<Cell> cells = divideIntoCells({{1, 8192}, {7, 7}}, Buckets(), 64);
  ASSERT_EQ(cells.size(), 14U);
  EXPECT_EQ(cells[7].box, (SizeBox{{65, 128}, {}}));
  EXPECT_EQ(cells.back().box, (SizeBox{{4097}, {}}));
  EXPECT_EQ(cells.back().expected, (SizeBox{{4097, 8192}, {7, 7}}));
}

TEST(Cover, EverySizeIsInOneCell) {
  for (BucketLevel level : {BucketLevel::Minimal, BucketLevel::Full}) {
    Buckets buckets = llvm::cantFail(Buckets::create({level}));
    std::vector<Cell> cells =
        divideIntoCells({{10, 5000}, {1, 300}}, buckets, 30);
    EXPECT_LE(cells.size(), 30U);
    EXPECT_GE(cells.size(), 20U);
    std::vector<SizeBox> boxes;
    for (auto [number, cell] : llvm::enumerate(cells)) {
      boxes.push_back(cell.box);
      EXPECT_EQ(countHolders({cell.expected}, getSample(cell, number)), 1U);
      EXPECT_EQ(buckets.getSizesLike(cell.box[0].min).min, cell.box[0].min);
    }
    for (int64_t rows : {1, 9, 10, 97, 5000, 5001, 1 << 30})
      for (int64_t columns : {1, 2, 299, 300, 1 << 30})
        EXPECT_EQ(countHolders(boxes, {rows, columns}), 1U);
    EXPECT_THAT(mergeBoxes(boxes), ElementsAre(SizeBox(2)));
  }
}

TEST(Cover, OnlyNeighboursMerge) {
  EXPECT_THAT(mergeBoxes({{{9, 16}}, {{1, 2}}, {{3, 4}}}),
              ElementsAre(SizeBox{{1, 4}}, SizeBox{{9, 16}}));
}

TEST(Cover, ExchangesMendAGreedyStart) {
  // The all-rounder is the best single row, but in no best pair.
  std::vector<std::vector<double>> costs = {{4, 4}, {1, 9}, {9, 1}};
  EXPECT_THAT(findCover(costs, 1, 0), ElementsAre(0));
  EXPECT_THAT(findCover(costs, 2, 0), ElementsAre(1, 2));
  EXPECT_THAT(findCover(costs, 8, 0), ElementsAre(1, 2));
  EXPECT_THAT(findCover(costs, 8, /*leastGain=*/3), ElementsAre(0));
}

TEST(Cover, OneRowServesAll) {
  std::vector<std::vector<double>> costs = {
      {1, HUGE_VAL}, {HUGE_VAL, 1}, {5, 6}};
  EXPECT_THAT(findCover(costs, 2, 0), ElementsAre(1, 2));
  costs.pop_back();
  EXPECT_THAT(findCover(costs, 2, 0), IsEmpty());
}
