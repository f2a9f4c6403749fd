//===- Cover.h - A few configurations for many sizes ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The extents that an op may have at run time are cut into cells along the
// edges of buckets. Each cell has some sample sizes, each candidate has a time
// for each sample, and the cover is the few candidates with the least geometric
// mean over the samples, when each cell takes the best of them.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SEARCH_COVER_H
#define TILECAST_SEARCH_COVER_H

#include "tilecast/Search/Config.h"

namespace tilecast {

/// Sizes that one variant serves together.
struct Cell {
  /// The outermost cells reach to 1 and to infinity.
  SizeBox box;
  /// The part of that which is expected.
  SizeBox expected;
};

/// At most `maxCells` cells, each made of whole buckets, that together hold all
/// extents. A range of one size is not cut. The largest sizes come last.
std::vector<Cell> divideIntoCells(const SizeBox &expected,
                                  const Buckets &buckets, size_t maxCells);

/// Extents in the expected part of `cell`. They are spread over it, as `number`
/// counts up, with no liking for round sizes.
Tile getSample(const Cell &cell, size_t number);

/// Fewer boxes that hold the same sizes as the disjoint `boxes`.
std::vector<SizeBox> mergeBoxes(std::vector<SizeBox> boxes);

/// Chooses at most `count` rows of `costs` so that the sum over the columns of
/// their least cost is small; a row is taken only if it saves `leastGain`. An
/// infinite cost says that the row cannot serve the column. Empty unless one
/// row can serve all: such a row is always among those chosen. Ties go to the
/// earlier row, and the result is in ascending order.
std::vector<size_t> findCover(llvm::ArrayRef<std::vector<double>> costs,
                              size_t count, double leastGain);

} // namespace tilecast

#endif // TILECAST_SEARCH_COVER_H
