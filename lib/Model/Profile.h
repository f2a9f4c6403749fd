//===- Profile.h - How often each region runs -----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The profile comes from walking sample blocks, all their threads at once, and
// sample iterations of their loops. Samples are added where neighbours differ,
// so that an edge or a tail is found in a few steps whatever the launch's size.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_MODEL_PROFILE_H
#define TILECAST_LIB_MODEL_PROFILE_H

#include "Evaluator.h"

namespace tilecast::model {

/// The active threads of a block: a word for each warp, a bit for each lane.
using Mask = llvm::SmallVector<uint64_t, 8>;

/// The runs of a region in one block.
struct Runs {
  /// With any thread active.
  double block = 0;
  double warps = 0;
  double threads = 0;
};

/// A typical run of a region.
struct Exemplar {
  Point point;
  Mask mask;
  /// The warp runs that it stands for.
  double weight = 0;
};

struct Profile {
  /// For each region, in the average block and in the one with most work.
  std::vector<Runs> mean;
  std::vector<Runs> heaviest;
  /// The work of the heaviest block over that of the average one.
  double imbalance = 1;
  /// For each region: a few runs with different masks, commonest first.
  std::vector<llvm::SmallVector<Exemplar, 1>> exemplars;
};

Profile computeProfile(const Evaluator &evaluator);

} // namespace tilecast::model

#endif // TILECAST_LIB_MODEL_PROFILE_H
