//===- Schedule.cpp - Who does what in the general kernel -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include "tilecast/Support/Error.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;

/// A thread's tile is straight-line code, so these bound the size of a plan.
static constexpr int64_t maxThreadPoints = 1024;
static constexpr int64_t maxThreadNodes = 16384;
/// The most threads that a block gets if the configuration has no thread tile.
static constexpr int64_t defaultThreads = 256;
/// Wider than any access.
static constexpr int64_t unlimitedVector = 16;
static constexpr int64_t bankBytes = 4;
static constexpr int64_t numBanks = 32;

int64_t loops::multiply(int64_t a, int64_t b) {
  constexpr int64_t huge = int64_t{1} << 40;
  int64_t product = 0;
  return MulOverflow(a, b, product) ? huge : std::min(product, huge);
}

int64_t loops::getMaxThreadPoints(const Space &space) {
  auto nodes = static_cast<int64_t>(space.problem->nodes.size());
  return std::clamp<int64_t>(maxThreadNodes / nodes, 1, maxThreadPoints);
}

int64_t Schedule::countPoints(ArrayRef<unsigned> axes) const {
  int64_t points = 1;
  for (unsigned axis : axes)
    points = multiply(points, tiles[axis].thread);
  return points;
}

const Staging *Schedule::getStaging(unsigned read) const {
  const Staging *found = find_if(
      stagings, [&](const Staging &staging) { return staging.read == read; });
  return found == stagings.end() ? nullptr : found;
}

const Stash *Schedule::getStash(NodeId read) const {
  const Stash *found =
      find_if(stashes, [&](const Stash &stash) { return stash.read == read; });
  return found == stashes.end() ? nullptr : found;
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

static int64_t getSize(const Axis &axis, const Tile &tile) {
  int64_t size = 1;
  for (unsigned loop : axis.loops)
    size = multiply(size, tile[loop]);
  return size;
}

/// Gives the fastest axes as many lanes as divide their tiles, up to `limit` in
/// all. Threads share a reduction only if the parallel axes leave some over, or
/// if it is the fastest axis.
static void chooseLanes(const Space &space, const Tile &tile, int64_t limit,
                        bool isExact, Schedule &schedule) {
  auto place = [&](unsigned index, int64_t width) {
    const Axis &axis = space.axes[index];
    if (axis.isReduction && space.isOrdered)
      return;
    int64_t &lanes = schedule.tiles[index].lanes;
    int64_t size = getSize(axis, tile) / lanes;
    size /= std::gcd(size, width);
    int64_t factor = isExact ? std::gcd(size, limit) : std::min(size, limit);
    while (size % factor != 0)
      --factor;
    lanes *= factor;
    limit /= factor;
  };
  place(0, std::min(space.axes[0].width, schedule.vector));
  for (const Loops &axes : {space.parallelAxes, space.reductionAxes})
    for (unsigned axis : axes)
      if (axis != 0)
        place(axis, 1);
  if (isExact)
    place(0, 1);
}

static Error assignThreads(const Space &space, const Config &config,
                           const Target &target, Schedule &schedule) {
  bool hasWarpTile = !config.warp.empty();
  const Tile &warpTile = hasWarpTile ? config.warp : config.block;
  if (config.thread.empty())
    chooseLanes(space, warpTile, hasWarpTile ? target.warpSize : defaultThreads,
                /*isExact=*/hasWarpTile, schedule);
  int64_t lanes = 1;
  for (auto [axis, tile] : zip_equal(space.axes, schedule.tiles)) {
    int64_t warp = getSize(axis, warpTile);
    if (!config.thread.empty())
      tile.lanes = warp / getSize(axis, config.thread);
    tile.block = getSize(axis, config.block);
    tile.thread = warp / tile.lanes;
    tile.warps = tile.block / warp;
    tile.laneDistance = lanes;
    lanes = multiply(lanes, tile.lanes);
    schedule.threads = multiply(schedule.threads, tile.getThreads());
    if (axis.isReduction && space.isOrdered && tile.getThreads() > 1)
      return makeError("the op reduces in order, so threads cannot share "
                       "loop {0}",
                       axis.loops.back());
  }
  if (hasWarpTile && lanes != target.warpSize)
    return makeError("the warp tile makes {0} threads, but a warp has {1}",
                     lanes, target.warpSize);
  if (schedule.threads > target.maxThreadsPerBlock)
    return makeError("the tiles make {0} threads, but a block of {1} can have "
                     "{2}",
                     schedule.threads, target.name, target.maxThreadsPerBlock);

  // Tiles along the outer loops of a fold would change its order.
  if (space.isOrdered && !space.reductionAxes.empty())
    for (unsigned axis : drop_begin(space.reductionAxes))
      schedule.tiles[axis].block = schedule.tiles[axis].thread = 1;
  int64_t points = schedule.countPoints(space.allAxes);
  if (int64_t limit = getMaxThreadPoints(space); points > limit)
    return makeError("a thread's tile has {0} iterations, but for this op it "
                     "can have {1}",
                     points, limit);
  return Error::success();
}

static Error splitReductions(const Space &space, const Config &config,
                             Schedule &schedule) {
  int64_t split = config.split.value_or(1);
  if (split == 1)
    return Error::success();
  if (space.isOrdered)
    return makeError("the op reduces in order, so it cannot be split");
  if (space.sweeps.empty() || space.reductionAxes.empty())
    return makeError("'split' is {0}, but the op has no reduction", split);
  if (!space.isSplittable())
    return makeError("the op goes through its reduction loops more than once, "
                     "so it cannot be split");
  if (config.atomics == 1 && !space.isAtomicUpdate)
    return makeError("atomics can only accumulate in place, with a combiner "
                     "and type that have an atomic instruction");

  auto getSteps = [&](unsigned axis) {
    return divideCeilSigned(space.axes[axis].extent,
                            schedule.tiles[axis].block);
  };
  unsigned axis =
      *max_element(space.reductionAxes, [&](unsigned a, unsigned b) {
        return getSteps(a) < getSteps(b);
      });
  schedule.parts = schedule.tiles[axis].parts =
      space.axes[axis].isStatic ? std::min(split, getSteps(axis)) : split;
  schedule.usesAtomics = schedule.parts > 1 && config.atomics == 1;
  return Error::success();
}

static void cutAxes(const Space &space, Schedule &schedule) {
  for (auto [index, axis, tile] : enumerate(space.axes, schedule.tiles)) {
    bool isWhole = tile.lanes == 1 || (axis.isSliding && index != 0);
    tile.strip =
        isWhole ? tile.thread
                : std::gcd(tile.thread, std::min(axis.width, schedule.vector));
    // A thread drops the points that are past the end for every lane.
    if (axis.isStatic && tile.lanes * tile.thread > axis.extent) {
      tile.strip = std::min(tile.strip, axis.extent);
      tile.thread =
          tile.strip * divideCeilSigned(axis.extent, tile.lanes * tile.strip);
      tile.block = tile.thread * tile.getThreads();
    }
    int64_t step = tile.block * tile.parts;
    tile.count = divideCeilSigned(axis.extent, step);
    tile.isRagged = axis.multiple % step != 0;
    tile.cell =
        tile.isRagged ? std::gcd(tile.strip, axis.multiple) : tile.thread;
    if (axis.isReduction)
      schedule.isResident &= axis.isStatic && tile.count == 1;
  }
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

/// Returns where the bytes start.
static int64_t allocateShared(Schedule &schedule, int64_t bytes) {
  int64_t start = alignTo(schedule.sharedBytes, sharedAlignment);
  schedule.sharedBytes = start + bytes;
  return start;
}

static void arrangeExchanges(const Space &space, const Target &target,
                             Schedule &schedule) {
  bool canShuffle = schedule.threads % target.warpSize == 0;
  for (const Sweep &sweep : space.sweeps)
    for (NodeId id : sweep.reductions) {
      mlir::Type type = space.problem->nodes[id].type;
      canShuffle &= type.isSignlessIntOrFloat() && getBits(type) <= 64;
    }
  for (unsigned axis : space.reductionAxes) {
    AxisTile &tile = schedule.tiles[axis];
    if (canShuffle && target.warpSize % tile.laneDistance == 0)
      tile.shuffledLanes =
          std::gcd(tile.lanes, target.warpSize / tile.laneDistance);
    schedule.shuffledThreads *= tile.shuffledLanes;
    schedule.threadGroups *= tile.getThreads() / tile.shuffledLanes;
  }
  if (schedule.threadGroups == 1)
    return;
  for (const Sweep &sweep : space.sweeps)
    for (NodeId id : sweep.reductions)
      allocateShared(schedule,
                     schedule.getExchangeSize(space) *
                         getStorageBytes(space.problem->nodes[id].type));
}

static void stageTransposedReads(const Space &space, Schedule &schedule) {
  const AxisTile &first = schedule.tiles[0];
  for (auto [index, read] : enumerate(space.finalReads)) {
    if (!read.isTransposed())
      continue;
    int64_t rowLength = schedule.tiles[read.strides[0].second].block;
    int64_t elements = 1;
    for (auto [stride, axis] : read.strides)
      elements *= schedule.tiles[axis].block;
    Staging &staging = schedule.stagings.emplace_back();
    staging.read = index;
    if (read.vectorAxis == read.strides[0].second)
      staging.width =
          std::gcd(std::gcd(read.maxWidth, schedule.vector), rowLength);
    staging.chunks = elements / staging.width;

    // Groups are an odd number of slots apart, and there is a slot in the banks
    // for each lane along the first axis.
    int64_t slotBytes =
        bankBytes * numBanks /
        static_cast<int64_t>(PowerOf2Ceil(std::min(first.lanes, numBanks)));
    int64_t slot = std::max<int64_t>(
        staging.width, bit_floor<uint64_t>(slotBytes / read.elementBytes));
    staging.groupRows = first.strip;
    if (int64_t rowBytes = rowLength * read.elementBytes;
        bankBytes * numBanks % (first.strip * rowBytes) == 0)
      staging.groupRows = bankBytes * numBanks / rowBytes;
    staging.groupSize =
        slot * (divideCeilSigned(staging.groupRows * rowLength, slot) | 1);
    staging.planeSize =
        divideCeilSigned(first.block, staging.groupRows) * staging.groupSize;
    staging.size = elements / (first.block * rowLength) * staging.planeSize;
    staging.startBytes =
        allocateShared(schedule, staging.size * read.elementBytes);
  }
}

/// A read that results have in common is left to the caches.
static void stashRereads(const Space &space, Schedule &schedule) {
  int64_t size = schedule.threads * schedule.countPoints(space.allAxes);
  for (unsigned axis : space.reductionAxes) {
    if (!space.axes[axis].isStatic)
      return;
    size = multiply(size, schedule.tiles[axis].count);
  }
  NodeIds seen;
  for (const Sweep &sweep : space.sweeps)
    for (const Access &read : sweep.reads) {
      seen.push_back(read.node);
      if (count(seen, read.node) == 2 && read.axes == space.allAxes)
        schedule.stashes.push_back(
            {read.node, read.vectorAxis == 0 ? schedule.getWidth(read) : 1,
             size, allocateShared(schedule, size * read.elementBytes)});
    }
}

Expected<Schedule> loops::computeSchedule(const Space &space,
                                          const Config &config,
                                          const Target &target) {
  int64_t stages = config.stages.value_or(0);
  if (stages > 1)
    return makeError("'stages' is {0}, but this op can have 0 or 1", stages);
  Schedule schedule;
  schedule.tiles.resize(space.axes.size());
  schedule.vector = config.vector.value_or(unlimitedVector);
  if (Error error = assignThreads(space, config, target, schedule))
    return error;
  if (Error error = splitReductions(space, config, schedule))
    return error;
  cutAxes(space, schedule);
  arrangeExchanges(space, target, schedule);
  if (stages == 1 && space.reductionAxes.empty() && space.sweeps.empty())
    stageTransposedReads(space, schedule);
  if (stages == 1 && !schedule.isResident)
    stashRereads(space, schedule);
  return schedule;
}
