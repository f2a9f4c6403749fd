//===- Random.h - Seeds and random numbers for property tests -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TEST_UNIT_PROPERTIES_RANDOM_H
#define TILECAST_TEST_UNIT_PROPERTIES_RANDOM_H

#include "llvm/ADT/StringRef.h"

#include <random>

namespace tilecast::testing {

/// Draws the same numbers with every standard library.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  /// From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) {
    return low + int64_t(engine() % uint64_t(high - low + 1));
  }
  bool oneIn(int64_t n) { return between(1, n) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }
  template <typename Range>
  const auto &pickFrom(const Range &choices) {
    return std::begin(choices)[between(0, std::size(choices) - 1)];
  }
  template <typename Range>
  void shuffle(Range &range) {
    for (size_t size = range.size(); size > 1; --size)
      std::swap(range[size - 1], range[between(0, size - 1)]);
  }

private:
  std::mt19937_64 engine;
};

struct Seeds {
  uint64_t first = 0;
  uint64_t count = 0;

  /// Those that TILECAST_SEEDS=FIRST:COUNT names, else `count` from 0. Nothing
  /// if the variable is malformed.
  static std::optional<Seeds> get(uint64_t count) {
    Seeds seeds{0, count};
    if (const char *text = std::getenv("TILECAST_SEEDS")) {
      auto [firstText, countText] = llvm::StringRef(text).split(':');
      if (firstText.getAsInteger(10, seeds.first) ||
          countText.getAsInteger(10, seeds.count))
        return std::nullopt;
    }
    return seeds;
  }
};

} // namespace tilecast::testing

#endif // TILECAST_TEST_UNIT_PROPERTIES_RANDOM_H
