//===- Buckets.cpp - Groups sizes that are treated alike ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Buckets.h"

#include "tilecast/Support/Error.h"
#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilecast;

Expected<BucketLevel> tilecast::parseBucketLevel(StringRef name) {
  static constexpr StringLiteral names[] = {"minimal", "balanced", "extensive",
                                            "full"};
  for (auto [level, known] : enumerate(names))
    if (known.equals_insensitive(name))
      return static_cast<BucketLevel>(level);
  return makeError("unknown bucket level '{0}'; the known ones are {1}", name,
                   join(ArrayRef(names), ", "));
}

Expected<Buckets> Buckets::create(const BucketOptions &options) {
  for (auto [name, value] : {std::pair("base", options.base),
                             std::pair("minimum", options.min.value_or(1)),
                             std::pair("maximum", options.max.value_or(1))})
    if (value < 1)
      return makeError("the buckets' {0} is {1}, which is not positive", name,
                       value);
  return Buckets(options);
}

Buckets::Buckets(const BucketOptions &options) : options(options) {
  if (options.level == BucketLevel::Full)
    return;
  // In twentieths.
  constexpr int64_t unit = 20, leastBase = 22;
  constexpr int64_t factors[] = {25, 20, 15};
  DynamicAPInt base = std::max(DynamicAPInt(options.base) *
                                   factors[to_underlying(options.level)],
                               DynamicAPInt(leastBase));
  for (DynamicAPInt numerator(1), denominator(1);
       numerator < denominator * INT64_MAX;
       numerator *= base, denominator *= unit)
    powers.push_back({static_cast<int64_t>(floorDiv(numerator, denominator)),
                      static_cast<int64_t>(ceilDiv(numerator, denominator))});
  powers.push_back({INT64_MAX, INT64_MAX});
}

int64_t Buckets::getBucket(int64_t size) const {
  if (!powers.empty())
    size = partition_point(powers, [&](const Power &power) {
             return power.floor < size;
           })->ceiling;
  size = std::min(size, options.max.value_or(size));
  return std::max(size, options.min.value_or(size));
}

SizeRange Buckets::getSizesLike(int64_t size) const {
  // The last size from `inside` towards `outside` that shares the bucket.
  auto findEdge = [&](int64_t inside, int64_t outside) {
    if (getBucket(outside) == getBucket(size))
      return outside;
    while (std::abs(outside - inside) > 1) {
      int64_t middle = inside + (outside - inside) / 2;
      (getBucket(middle) == getBucket(size) ? inside : outside) = middle;
    }
    return inside;
  };
  return {findEdge(size, 1), findEdge(size, SizeRange::unbounded)};
}
