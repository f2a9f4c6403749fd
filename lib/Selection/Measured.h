//===- Measured.h - Lets measurements overrule the model ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_SELECTION_MEASURED_H
#define TILECAST_LIB_SELECTION_MEASURED_H

#include "tilecast/Selection/Samples.h"
#include "tilecast/Selection/Selection.h"

#include <map>
#include <set>

namespace tilecast {

/// What the options' tuning log, if there is one, knows of an op's kernels: in
/// its buckets, or at any sizes if it has run-time ones.
struct History {
  History(const Problem &problem, const Target &target,
          const SelectionOptions &options);

  /// Ranks those of `configs` that are not wrong; and those that failed only if
  /// no other is legal.
  llvm::Expected<Ranking>
  rank(llvm::ArrayRef<Config> configs,
       llvm::function_ref<llvm::Expected<Ranking>(llvm::ArrayRef<Config>)>
           rankAll,
       std::vector<DroppedConfig> *dropped) const;

  /// Gives the cells a sample in each bucket that has a time.
  void addSamples(Samples &samples, const Target &target,
                  const Buckets &buckets) const;

  std::set<Config> wrong;
  /// Those that faulted or hung, and have no time.
  std::set<Config> failed;
  /// By whether it is aligned, and its sizes: the problem where it has a time.
  std::map<std::pair<bool, Tile>, Problem> timed;
};

/// What the options' tuning log, if there is one, knows of a problem at its
/// typical sizes.
class Measurements {
public:
  Measurements(const Problem &problem, const Target &target,
               const SelectionOptions &options);

  /// Puts the fastest that is still legal, not wrong, and that `constraints`
  /// allow, first.
  void preferWinner(Ranking &ranking, const Generator &generator,
                    const Constraints &constraints, const History &history,
                    const TimeModel &model) const;

private:
  const Problem &problem;
  const SelectionOptions &options;
  TuningKey key;
  TuningLog::Entries entries;
};

} // namespace tilecast

#endif // TILECAST_LIB_SELECTION_MEASURED_H
