//===- Cover.cpp - A few configurations for many sizes --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Cover.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace llvm;
using namespace tilecast;

/// At most `count` runs of buckets, as equal in ratio as they can be.
static SmallVector<SizeRange> divide(const SizeRange &range,
                                     const Buckets &buckets, size_t count) {
  SmallVector<SizeRange> parts;
  double ratio =
      static_cast<double>(range.max) / static_cast<double>(range.min);
  int64_t next = range.min;
  for (size_t part = 1; part < count; ++part) {
    double share = static_cast<double>(part) / static_cast<double>(count);
    // A little below, so that rounding cannot carry it over a bucket's edge.
    double size =
        static_cast<double>(range.min) * std::pow(ratio, share) * 0.99;
    int64_t last =
        buckets.getSizesLike(std::max(static_cast<int64_t>(size), range.min))
            .max;
    if (last < next || last >= range.max)
      continue;
    parts.push_back({next, last});
    next = last + 1;
  }
  parts.push_back({next, range.max});
  return parts;
}

std::vector<Cell> tilecast::divideIntoCells(const SizeBox &expected,
                                            const Buckets &buckets,
                                            size_t maxCells) {
  auto numToCut = count_if(
      expected, [](const SizeRange &range) { return range.min < range.max; });
  std::vector<Cell> cells(1);
  for (const SizeRange &range : expected) {
    size_t count = 1;
    if (range.min < range.max) {
      // Where there are too few to go round, the outer loops get them.
      size_t left = maxCells / cells.size();
      while (std::pow(count, numToCut) < static_cast<double>(left))
        ++count;
      --numToCut;
    }
    SmallVector<SizeRange> parts = divide(range, buckets, count);
    std::vector<Cell> longer;
    for (const Cell &cell : cells)
      for (const SizeRange &part : parts) {
        longer.push_back(cell);
        longer.back().expected.push_back(part);
        longer.back().box.push_back(
            {part.min == range.min ? 1 : part.min,
             part.max == range.max ? SizeRange::unbounded : part.max});
      }
    cells = std::move(longer);
  }
  return cells;
}

Tile tilecast::getSample(const Cell &cell, size_t number) {
  Tile extents;
  for (auto [loop, range] : enumerate(cell.expected)) {
    // The multiples of an irrational number are spread evenly modulo 1.
    double step = std::sqrt(static_cast<double>(4 * loop + 2));
    double share = std::fmod(0.5 + step * static_cast<double>(number), 1.0);
    auto least = static_cast<double>(range.min);
    double size =
        least * std::pow(static_cast<double>(range.max + 1) / least, share);
    extents.push_back(
        std::clamp(static_cast<int64_t>(size), range.min, range.max));
  }
  return extents;
}

/// Extends `box` by `next` if that lies right behind it along `loop`.
static bool extend(SizeBox &box, const SizeBox &next, size_t loop) {
  SizeBox moved = box;
  moved[loop] = next[loop];
  if (moved != next || box[loop].max != next[loop].min - 1)
    return false;
  box[loop].max = next[loop].max;
  return true;
}

std::vector<SizeBox> tilecast::mergeBoxes(std::vector<SizeBox> boxes) {
  if (boxes.empty())
    return boxes;
  for (size_t loop = boxes.front().size(); loop-- > 0;) {
    llvm::sort(boxes);
    std::vector<SizeBox> merged;
    for (SizeBox &next : boxes)
      if (none_of(merged,
                  [&](SizeBox &box) { return extend(box, next, loop); }))
        merged.push_back(std::move(next));
    boxes = std::move(merged);
  }
  return boxes;
}

static double getTotal(ArrayRef<std::vector<double>> costs,
                       ArrayRef<size_t> rows) {
  double total = 0;
  for (size_t column = 0; column < costs.front().size(); ++column) {
    double least = HUGE_VAL;
    for (size_t row : rows)
      least = std::min(least, costs[row][column]);
    total += least;
  }
  return total;
}

/// Adds the best row while that pays, and after each, exchanges rows until no
/// exchange does.
std::vector<size_t> tilecast::findCover(ArrayRef<std::vector<double>> costs,
                                        size_t count, double leastGain) {
  auto servesAll = [&](size_t row) { return getTotal(costs, row) < HUGE_VAL; };
  std::vector<size_t> chosen;
  double total = HUGE_VAL;
  // Puts the best row at `position`, if that saves more than `gain`.
  auto improve = [&](size_t position, double gain) {
    std::vector<size_t> trial = chosen;
    trial.resize(std::max(trial.size(), position + 1));
    double before = total;
    for (size_t row : seq(costs.size())) {
      trial[position] = row;
      double sum = getTotal(costs, trial);
      if (sum < total && sum < before - gain && any_of(trial, servesAll)) {
        chosen = trial;
        total = sum;
      }
    }
    return total < before;
  };
  while (chosen.size() < count && improve(chosen.size(), leastGain))
    for (bool isImproved = true; std::exchange(isImproved, false);)
      for (size_t position : seq(chosen.size()))
        isImproved |= improve(position, /*gain=*/0);
  llvm::sort(chosen);
  return chosen;
}
