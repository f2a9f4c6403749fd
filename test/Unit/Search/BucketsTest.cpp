//===- BucketsTest.cpp - Tests of shape buckets ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Buckets.h"

#include "gmock/gmock.h"

using namespace tilecast;
using testing::ElementsAre;

static std::vector<int64_t> getBuckets(const BucketOptions &options,
                                       std::vector<int64_t> sizes) {
  Buckets buckets = llvm::cantFail(Buckets::create(options));
  for (int64_t &size : sizes)
    size = buckets.getBucket(size);
  return sizes;
}

TEST(Buckets, Levels) {
  std::vector<int64_t> sizes = {3, 100, 1000, 1024, 1025};
  EXPECT_THAT(getBuckets({BucketLevel::Minimal}, sizes),
              ElementsAre(7, 245, 1526, 1526, 1526));
  EXPECT_THAT(getBuckets({BucketLevel::Balanced}, sizes),
              ElementsAre(4, 128, 1024, 1024, 2048));
  EXPECT_THAT(getBuckets({BucketLevel::Extensive}, sizes),
              ElementsAre(4, 130, 1478, 1478, 1478));
  EXPECT_EQ(getBuckets({BucketLevel::Full}, sizes), sizes);
}

TEST(Buckets, EachPowerIsItsOwnBucket) {
  Buckets buckets;
  EXPECT_EQ(buckets.getBucket(1 << 29), 1 << 29);
  for (int bits = 0; bits < 62; ++bits) {
    int64_t power = int64_t{1} << bits;
    EXPECT_EQ(buckets.getBucket(power), power);
    EXPECT_EQ(buckets.getBucket(power + 1), 2 * power);
  }
  EXPECT_EQ(buckets.getBucket(0), 1);
  EXPECT_EQ(buckets.getBucket((int64_t{1} << 62) + 1), INT64_MAX);
  EXPECT_THAT(getBuckets({BucketLevel::Balanced, 10},
                         {1000, 1001, 1'000'000'000'000'000}),
              ElementsAre(1000, 10000, 1'000'000'000'000'000));
}

TEST(Buckets, TheBaseIsAtLeastElevenTenths) {
  // 1.1^48 is 97.02, and 1.1^49 is 106.7.
  EXPECT_THAT(getBuckets({BucketLevel::Extensive, 1}, {97, 98, 100}),
              ElementsAre(98, 107, 107));
}

TEST(Buckets, TheMinimumComesLast) {
  EXPECT_THAT(getBuckets({BucketLevel::Balanced, 2, 16, 1000}, {3, 100, 600}),
              ElementsAre(16, 128, 1000));
  EXPECT_THAT(getBuckets({BucketLevel::Full, 2, 50, 20}, {3, 100}),
              ElementsAre(50, 50));
}

TEST(Buckets, SizesThatShareOne) {
  auto getSizesLike = [](const BucketOptions &options, int64_t size) {
    return llvm::cantFail(Buckets::create(options)).getSizesLike(size);
  };
  EXPECT_EQ(getSizesLike({}, 100), (SizeRange{65, 128}));
  EXPECT_EQ(getSizesLike({BucketLevel::Extensive}, 100), (SizeRange{87, 129}));
  EXPECT_EQ(getSizesLike({BucketLevel::Full}, 100), (SizeRange{100, 100}));
  BucketOptions clamped{BucketLevel::Balanced, 2, 16, 1000};
  EXPECT_EQ(getSizesLike(clamped, 5), (SizeRange{1, 16}));
  EXPECT_EQ(getSizesLike(clamped, 600), (SizeRange{513}));
}

TEST(Buckets, BadOptions) {
  EXPECT_EQ(toString(Buckets::create({BucketLevel::Full, 0}).takeError()),
            "the buckets' base is 0, which is not positive");
  EXPECT_EQ(llvm::cantFail(parseBucketLevel("Minimal")), BucketLevel::Minimal);
  EXPECT_EQ(toString(parseBucketLevel("most").takeError()),
            "unknown bucket level 'most'; the known ones are minimal, "
            "balanced, extensive, full");
}
