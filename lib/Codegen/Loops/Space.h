//===- Space.h - A problem as the general kernel sees it ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All that does not depend on a configuration: the problem's loops, merged
// where they are contiguous and sorted by their strides, and its graph, cut
// into sweeps over the reduction loops. Sizes and strides are the typical ones.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_SPACE_H
#define TILECAST_LIB_CODEGEN_LOOPS_SPACE_H

#include "tilecast/Codegen/Generator.h"

namespace tilecast::loops {

/// A loop of the merged problem.
struct Axis {
  /// The op's loops that it stands for, outermost first.
  Loops loops;
  bool isReduction = false;
  int64_t extent = 1;
  /// Whether that is the extent for every value of the parameters.
  bool isStatic = true;
  /// The extent is always a multiple of this.
  int64_t multiple = 1;
  /// How many neighbours along it a thread needs for its widest accesses.
  int64_t width = 1;
  /// Whether neighbours along it read overlapping windows.
  bool isSliding = false;
  /// The bytes of the reads that neighbours along it have in common.
  double reusedBytes = 0;
};

/// A read or a write.
struct Access {
  Element element;
  /// The `Read`, or the value that is written.
  NodeId node = 0;
  int64_t elementBytes = 1;
  /// Those that it depends on, in the space's order.
  Loops axes;
  /// The same with their strides in elements, the least stride first.
  llvm::SmallVector<std::pair<int64_t, unsigned>, 4> strides;
  /// Up to `maxWidth` steps of `vectorAxis` can be one access.
  unsigned vectorAxis = 0;
  int64_t maxWidth = 1;
  /// All that it touches, in whole sectors.
  double footprintBytes = 0;

  /// Whether it moves along the first axis, but less along another.
  bool isTransposed() const {
    return strides.size() > 1 && axes[0] == 0 && strides[0].second != 0;
  }
  /// The bytes, in whole sectors, that `getCount` steps of each axis touch.
  double countBytes(llvm::function_ref<int64_t(unsigned)> getCount,
                    int64_t sectorBytes) const;
};

using Accesses = llvm::SmallVector<Access, 0>;

/// One run through the reduction loops. A softmax has three: for the maximum,
/// for the sum, and for the writes.
struct Sweep {
  NodeIds reductions;
  /// What is evaluated at each point, and the instructions that this takes.
  NodeIds roots;
  double instructions = 0;
  /// Those that depend on a reduction loop.
  Accesses reads;
  Accesses writes;
};

struct Space {
  Space(const Problem &original, const Target &target);

  /// Has a loop for each axis.
  std::shared_ptr<const Problem> problem;
  unsigned numOriginalLoops = 0;
  /// In the order in which threads are laid along them, the fastest first.
  llvm::SmallVector<Axis, 4> axes;
  Loops allAxes;
  Loops parallelAxes;
  /// In the order of nesting, the innermost first.
  Loops reductionAxes;
  /// Of the access that the order of the axes follows.
  int64_t elementBytes = 1;

  /// What the sweeps need that does not depend on a reduction loop.
  Accesses invariantReads;
  llvm::SmallVector<Sweep, 1> sweeps;
  /// For one point of all the sweeps, if what they share is computed once.
  double distinctInstructions = 0;

  /// What is left to do once for each point of the parallel loops. That is
  /// everything, for a problem without reduction loops.
  Accesses finalReads;
  Accesses finalWrites;
  double finalInstructions = 0;

  /// Whether the reductions are `Fold` nodes.
  bool isOrdered = false;
  /// Whether a final write replaces one of the invariant reads.
  bool overwritesInvariant = false;
  /// Whether each write adds a reduction to its element, as an atomic can.
  bool isAtomicUpdate = false;

  /// Whether blocks can reduce parts of the loops without each other's results.
  bool isSplittable() const {
    return !isOrdered && sweeps.size() == 1 && !sweeps[0].reductions.empty();
  }
};

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_SPACE_H
