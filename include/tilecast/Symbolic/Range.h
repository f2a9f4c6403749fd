//===- Range.h - Intervals of values --------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_RANGE_H
#define TILECAST_SYMBOLIC_RANGE_H

#include <cstdint>
#include <optional>

namespace tilecast::sym {

/// A closed interval that holds every value of an expression. An end that is
/// missing is unbounded; arithmetic that would overflow widens to that.
struct Range {
  std::optional<int64_t> min;
  std::optional<int64_t> max;

  static Range atLeast(int64_t min) { return {min, std::nullopt}; }

  bool isAtLeast(int64_t value) const { return min && *min >= value; }
  bool isAtMost(int64_t value) const { return max && *max <= value; }
  /// Whether every value here is also in `other`.
  bool isWithin(const Range &other) const {
    return (!other.min || isAtLeast(*other.min)) &&
           (!other.max || isAtMost(*other.max));
  }

  bool operator==(const Range &other) const {
    return min == other.min && max == other.max;
  }
  Range operator+(const Range &other) const;
  Range operator*(const Range &other) const;
};

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_RANGE_H
