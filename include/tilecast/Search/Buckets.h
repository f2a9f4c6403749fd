//===- Buckets.h - Groups sizes that are treated alike --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A size's bucket is the ceiling of the first power of a base that reaches it:
// with base 1.5, the sizes 87 to 129 share the bucket 130. The powers are exact
// rationals, so no size is ever put in a neighbour's bucket.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SEARCH_BUCKETS_H
#define TILECAST_SEARCH_BUCKETS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace tilecast {

/// The sizes from `min` to `max`, both included.
struct SizeRange {
  static constexpr int64_t unbounded = INT64_MAX;

  int64_t min = 1;
  int64_t max = unbounded;

  bool contains(int64_t size) const { return min <= size && size <= max; }
  bool operator==(const SizeRange &other) const {
    return min == other.min && max == other.max;
  }
  bool operator<(const SizeRange &other) const {
    return std::pair(min, max) < std::pair(other.min, other.max);
  }
};

/// Scales the base by 1.25, 1 or 0.75, to no less than 1.1; or rounds nothing.
enum class BucketLevel : uint8_t { Minimal, Balanced, Extensive, Full };

/// "minimal", "balanced", "extensive" or "full", in any letter case.
llvm::Expected<BucketLevel> parseBucketLevel(llvm::StringRef name);

struct BucketOptions {
  BucketLevel level = BucketLevel::Balanced;
  int64_t base = 2;
  /// Applied after rounding: first the maximum, then the minimum.
  std::optional<int64_t> min, max;
};

class Buckets {
public:
  /// Powers of two.
  Buckets() : Buckets(BucketOptions()) {}
  /// Fails unless the base, the minimum and the maximum are positive.
  static llvm::Expected<Buckets> create(const BucketOptions &options);

  const BucketOptions &getOptions() const { return options; }

  /// `size` is not negative. The result saturates at `INT64_MAX`.
  int64_t getBucket(int64_t size) const;
  /// The positive sizes that share the bucket of the positive `size`.
  SizeRange getSizesLike(int64_t size) const;

private:
  struct Power {
    int64_t floor, ceiling;
  };

  explicit Buckets(const BucketOptions &options);

  BucketOptions options;
  /// Ascending; the last reaches every size. Empty for `Full`.
  std::vector<Power> powers;
};

} // namespace tilecast

#endif // TILECAST_SEARCH_BUCKETS_H
