//===- Measured.h - Lets measurements overrule the model ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_SELECTION_MEASURED_H
#define TILECAST_LIB_SELECTION_MEASURED_H

#include "tilecast/Selection/Selection.h"

namespace tilecast {

/// What the options' tuning log, if there is one, knows of a problem at its
/// typical sizes.
class Measurements {
public:
  Measurements(const Problem &problem, const Target &target,
               const SelectionOptions &options);

  /// Drops those that gave a wrong result, unless that would leave none: then
  /// it is the check that is in doubt.
  void dropWrong(std::vector<Config> &configs,
                 std::vector<DroppedConfig> *dropped) const;

  /// Puts the fastest that is still legal, and that `constraints` allow, first.
  void preferWinner(Ranking &ranking, const Generator &generator,
                    const Constraints &constraints,
                    const TimeModel &model) const;

private:
  bool isWrong(const Config &config) const;

  const Problem &problem;
  const SelectionOptions &options;
  TuningKey key;
  TuningLog::Entries entries;
};

} // namespace tilecast

#endif // TILECAST_LIB_SELECTION_MEASURED_H
