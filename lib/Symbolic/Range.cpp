//===- Range.cpp - Intervals of values ------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Symbolic/Range.h"

#include "llvm/Support/CheckedArithmetic.h"

#include <algorithm>

using namespace tilecast::sym;

namespace {
/// Holds any product of two ends, with room to stand in for infinity.
using Wide = __int128;
} // namespace

static constexpr Wide infinity = Wide{1} << 126;

static Range narrow(Wide min, Wide max) {
  Range range;
  if (min >= INT64_MIN)
    range.min = static_cast<int64_t>(std::min<Wide>(min, INT64_MAX));
  if (max <= INT64_MAX)
    range.max = static_cast<int64_t>(std::max<Wide>(max, INT64_MIN));
  return range;
}

Range Range::operator+(const Range &other) const {
  return narrow(min && other.min ? Wide{*min} + *other.min : -infinity,
                max && other.max ? Wide{*max} + *other.max : infinity);
}

static Wide multiply(Wide a, Wide b) {
  if (a == 0 || b == 0)
    return 0;
  if (a == infinity || a == -infinity || b == infinity || b == -infinity)
    return (a < 0) == (b < 0) ? infinity : -infinity;
  return a * b;
}

Range Range::operator*(const Range &other) const {
  if (min && min == max && other.min && other.max) {
    Wide first = Wide{*min} * *other.min, last = Wide{*min} * *other.max;
    return narrow(std::min(first, last), std::max(first, last));
  }
  Wide a = min ? *min : -infinity;
  Wide b = max ? *max : infinity;
  Wide c = other.min ? *other.min : -infinity;
  Wide d = other.max ? *other.max : infinity;
  auto [least, greatest] = std::minmax(
      {multiply(a, c), multiply(a, d), multiply(b, c), multiply(b, d)});
  return narrow(least, greatest);
}
