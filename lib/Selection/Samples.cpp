//===- Samples.cpp - Sizes that stand for all run-time sizes --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/Samples.h"

#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "tilecast/Codegen/Variants.h"

#include <set>

using namespace llvm;
using namespace tilecast;

/// Where the buckets have no maximum, the bits that a dynamic extent is
/// expected to have at most, and that all of an op's are.
static constexpr int64_t defaultBits = 14, defaultTotalBits = 42;
/// Beyond this, all sizes want the same kernel.
static constexpr int64_t maxSampledExtent = int64_t{1} << 32;
static constexpr size_t leastCells = 8;
static constexpr size_t maxSamplesPerCell = 8;

SizeBox tilecast::getExpectedExtents(const TileableGroup &group,
                                     const Buckets &buckets) {
  using mlir::ValueBoundsConstraintSet;
  const Problem &problem = group.problem;
  int64_t least =
      std::min(buckets.getOptions().min.value_or(1), maxSampledExtent);
  int64_t numDynamic = count_if(problem.loops, [](const Problem::Loop &loop) {
    return !loop.extent.isConstant();
  });
  int64_t bits = std::min(defaultBits,
                          defaultTotalBits / std::max<int64_t>(numDynamic, 1));
  int64_t most =
      std::clamp(buckets.getOptions().max.value_or(int64_t{1} << bits), least,
                 maxSampledExtent);
  SizeBox expected;
  for (auto [loop, extent] : zip(problem.loops, getTypicalExtents(problem))) {
    SizeRange &range = expected.emplace_back(SizeRange{extent, extent});
    for (const Problem::Parameter &parameter : problem.parameters) {
      if (!loop.extent.dependsOn(parameter.symbol))
        continue;
      const KernelArgument &size = group.arguments[parameter.argument];
      auto getBound = [&](mlir::presburger::BoundType type, int64_t fallback) {
        FailureOr<int64_t> bound =
            ValueBoundsConstraintSet::computeConstantBound(
                type, {size.value, size.dimension}, /*stopCondition=*/nullptr,
                /*closedUB=*/true);
        return std::clamp<int64_t>(bound.value_or(fallback), 1,
                                   maxSampledExtent);
      };
      int64_t lower = getBound(mlir::presburger::BoundType::LB, 1);
      int64_t upper = std::max(
          getBound(mlir::presburger::BoundType::UB, maxSampledExtent), lower);
      range = {std::clamp(least, lower, upper), std::clamp(most, lower, upper)};
    }
  }
  return expected;
}

Samples tilecast::getSamples(const Problem &plain, const SizeBox &expected,
                             const Buckets &buckets,
                             const SampleEffort &effort) {
  int64_t multiple = findUsefulMultiple(plain);
  Problem aligned = assumeAlignment(plain, multiple);
  size_t weight = std::max<size_t>(plain.parameters.size(), 2);
  weight = weight * weight / 4;
  std::vector<Cell> cells = divideIntoCells(
      expected, buckets, std::max(effort.maxCells / weight, leastCells));
  std::vector<SampleColumn> columns;
  size_t count = std::clamp<size_t>(effort.numSamples / weight / cells.size(),
                                    1, maxSamplesPerCell);
  for (auto [number, cell] : enumerate(cells)) {
    SampleColumn plainColumn{number, false};
    SampleColumn alignedColumn{number, true};
    std::set<Tile> seen;
    for (size_t sample = 0; sample < count; ++sample) {
      Tile extents = getSample(cell, number * count + sample);
      if (!seen.insert(extents).second)
        continue;
      plainColumn.samples.push_back(withTypicalExtents(plain, extents));
      if (multiple > 1)
        alignedColumn.samples.push_back(withTypicalExtents(aligned, extents));
    }
    columns.push_back(std::move(plainColumn));
    // A cell of tiny sizes may hold no multiple.
    bool holdsMultiple = all_of_zip(
        aligned.loops, cell.expected, [](const auto &loop, const auto &range) {
          int64_t step = getKnownMultiple(loop.extent);
          return range.max / step * step >= range.min;
        });
    if (multiple > 1 && holdsMultiple)
      columns.push_back(std::move(alignedColumn));
  }
  return {multiple, std::move(cells), std::move(columns)};
}

Problem tilecast::getSampleAt(const Problem &problem,
                              ArrayRef<int64_t> extents) {
  Problem plain = withTypicalExtents(problem, extents);
  int64_t multiple = findUsefulMultiple(problem);
  return isTypicallyAligned(plain, multiple) ? assumeAlignment(plain, multiple)
                                             : plain;
}
