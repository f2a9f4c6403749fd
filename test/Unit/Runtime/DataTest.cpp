//===- DataTest.cpp - Tests of buffer contents ----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Runtime/Data.h"

#include "llvm/ADT/APFloat.h"
#include "gmock/gmock.h"

#include <cmath>
#include <set>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::runtime;
using bundle::ElementType;
using bundle::Fill;

template <typename T>
static ArrayRef<char> bytes(const std::vector<T> &data) {
  return {reinterpret_cast<const char *>(data.data()), data.size() * sizeof(T)};
}

template <typename T>
static std::vector<T> make(ElementType type, const Fill &fill, size_t count,
                           uint64_t first = 0) {
  std::vector<T> data(count);
  generate(type, fill, first,
           {reinterpret_cast<char *>(data.data()), count * sizeof(T)});
  return data;
}

TEST(Data, SixteenBitFloatsAgreeWithAPFloat) {
  for (auto [type, semantics] :
       {std::pair{ElementType::F16, &APFloat::IEEEhalf()},
        std::pair{ElementType::BF16, &APFloat::BFloat()}}) {
    for (unsigned pattern = 0; pattern < 0x10000; ++pattern) {
      uint16_t bits = pattern;
      double value = APFloat(*semantics, APInt(16, bits)).convertToDouble();
      ASSERT_THAT(loadElement(type, reinterpret_cast<char *>(&bits)),
                  testing::NanSensitiveDoubleEq(value));
      if (std::isnan(value))
        continue;
      // The value itself, a tie or near one, and a point between two values.
      for (double scale : {1.0, 1 + 0x1p-11, 1 + 0x1p-8, 1.37}) {
        APFloat expected(value * scale);
        bool inexact = false;
        expected.convert(*semantics, APFloat::rmNearestTiesToEven, &inexact);
        storeElement(type, value * scale, reinterpret_cast<char *>(&bits));
        ASSERT_EQ(bits, expected.bitcastToAPInt().getZExtValue());
      }
    }
  }
}

TEST(Data, RandomIntegersCoverBothEnds) {
  auto data = make<int8_t>(ElementType::I8, {-2, 1}, 1000);
  EXPECT_THAT(std::set<int>(data.begin(), data.end()),
              testing::ElementsAre(-2, -1, 0, 1));
}

TEST(Data, RandomFloatsAreUniform) {
  Fill fill = Fill::getDefault(ElementType::F32, 0);
  auto data = make<float>(ElementType::F32, fill, 200000);
  EXPECT_NEAR(computeRms(ElementType::F32, bytes(data)), std::sqrt(1.0 / 3),
              0.01);
  EXPECT_NEAR(count_if(data, [](float x) { return x < 0; }), 100000, 1000);
}

TEST(Data, ElementsDependOnTheSeedAndPositionAlone) {
  Fill fill = Fill::getDefault(ElementType::F64, 1);
  auto whole = make<double>(ElementType::F64, fill, 100000);
  auto part = make<double>(ElementType::F64, fill, 10, 70000);
  EXPECT_EQ(ArrayRef(whole).slice(70000, 10), ArrayRef(part));
  fill.seed = 2;
  EXPECT_NE(make<double>(ElementType::F64, fill, 10, 70000), part);
}

TEST(Data, JitteredOffsetsNeverFall) {
  auto data = make<int32_t>(ElementType::I32, {0, 8, /*step=*/8}, 1000);
  EXPECT_TRUE(is_sorted(data));
  EXPECT_LE(data.back(), 8 * 1000);
}

TEST(Data, ModuloOfANegativeIsPositive) {
  EXPECT_THAT(make<int64_t>(ElementType::I64, {0, 0, -1, /*modulo=*/3}, 4),
              testing::ElementsAre(0, 2, 1, 0));
}

TEST(Data, CompareFindsTheLargestError) {
  std::vector<float> expected(200000, 3), actual = expected;
  actual[5] = 3.5;
  actual[150000] = 5;
  Difference worst =
      compare(ElementType::F32, bytes(actual), bytes(expected), 1);
  EXPECT_EQ(worst.index, 150000U);
  EXPECT_EQ(worst.error, 0.5);
}

TEST(Data, OnlyEqualInfinitiesPass) {
  auto error = [](float actual, float expected) {
    return compare(ElementType::F32, bytes(std::vector{actual}),
                   bytes(std::vector{expected}), 1)
        .error;
  };
  EXPECT_EQ(error(INFINITY, INFINITY), 0);
  EXPECT_EQ(error(-INFINITY, INFINITY), INFINITY);
  EXPECT_EQ(error(1, INFINITY), INFINITY);
  EXPECT_EQ(error(NAN, 1), INFINITY);
  EXPECT_EQ(error(NAN, NAN), INFINITY);
}

TEST(Data, IntegersMustBeEqualBeyondADoublesPrecision) {
  std::vector<int64_t> expected = {int64_t(1) << 60},
                       actual = {expected[0] + 1};
  EXPECT_EQ(compare(ElementType::I64, bytes(actual), bytes(expected), 1).error,
            INFINITY);
}
