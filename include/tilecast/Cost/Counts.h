//===- Counts.h - What a launch does, in total ----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_COST_COUNTS_H
#define TILECAST_COST_COUNTS_H

#include "tilecast/Cost/Launch.h"

namespace tilecast::cost {

enum class Metric : uint8_t {
  /// Nominal issue cycles, by a table that is the same for every target.
  Cycles,
  Flops,
  TensorFlops,
  SpecialOps,
  IntegerOps,
  Atomics,
  Shuffles,
  Barriers,
  GlobalLoadBytes,
  GlobalStoreBytes,
  SharedLoadBytes,
  SharedStoreBytes,
  PrivateLoadBytes,
  PrivateStoreBytes,
};
inline constexpr unsigned numMetrics =
    static_cast<unsigned>(Metric::PrivateStoreBytes) + 1;

llvm::ArrayRef<Metric> getMetrics();
/// The name in JSON and in attributes: "global_load_bytes".
llvm::StringRef getName(Metric metric);
/// "exact", "upper_bound" or "estimate".
llvm::StringRef getName(Certainty certainty);

template <typename T>
struct PerMetric {
  std::array<T, numMetrics> values{};

  T &operator[](Metric metric) { return values[static_cast<unsigned>(metric)]; }
  const T &operator[](Metric metric) const {
    return values[static_cast<unsigned>(metric)];
  }
  bool operator==(const PerMetric &other) const {
    return values == other.values;
  }
};

using Counts = PerMetric<Expr>;

/// One thread's share of one run of `body`, without its loops and branches.
Counts computeOwnCounts(const Body &body, const Signature &kernel);

/// The counts of the whole launch, in terms of parameters and unknowns. Where
/// they have no closed form, they hold atoms of kind `Sum`.
Counts computeLaunchCounts(const Kernel &kernel);

/// A launch's counts, totalled over all threads.
struct Totals {
  /// The parameters that the counts need and the launch does not give. If there
  /// are any, nothing else is set.
  std::vector<std::string> missing;
  PerMetric<sym::Integer> counts;
  PerMetric<Certainty> certainty;
  /// The symbols whose fallbacks the counts rest on.
  std::vector<std::string> unknowns;
  /// Other reasons why a count is not exact, in words.
  std::vector<std::string> caveats;

  bool isExact() const;
};

Totals computeTotals(const Kernel &kernel, const Binding &binding);

} // namespace tilecast::cost

#endif // TILECAST_COST_COUNTS_H
