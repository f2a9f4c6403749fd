//===- Samples.h - Sizes that stand for all run-time sizes ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_SAMPLES_H
#define TILECAST_SELECTION_SAMPLES_H

#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Search/Cover.h"

namespace tilecast {

/// The extents to serve well: the buckets' range, within what the IR proves.
SizeBox getExpectedExtents(const TileableGroup &group, const Buckets &buckets);

/// The sizes of one cell that are aligned, or those that are not.
struct SampleColumn {
  size_t cell = 0;
  bool isAligned = false;
  /// The problem, with each sample as its typical sizes.
  std::vector<Problem> samples;
};

struct Samples {
  /// What aligned sizes are multiples of; 1 if alignment does not matter.
  int64_t multiple = 1;
  std::vector<Cell> cells;
  /// By cell, and within one the aligned column last.
  std::vector<SampleColumn> columns;
};

/// How many sizes to look at. A problem with more than two parameters, whose
/// kernels take longer to cost, gets fewer.
struct SampleEffort {
  size_t maxCells = 64;
  /// Cells get several samples while that makes no more than this in all.
  size_t numSamples = 32;
};

/// The sizes at which the variants of the problem `plain` are chosen.
Samples getSamples(const Problem &plain, const SizeBox &expected,
                   const Buckets &buckets, const SampleEffort &effort = {});

/// The problem as a sample at `extents`: an aligned one, if they allow it.
Problem getSampleAt(const Problem &problem, llvm::ArrayRef<int64_t> extents);

} // namespace tilecast

#endif // TILECAST_SELECTION_SAMPLES_H
