//===- Outline.cpp - What a schedule needs and does -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;

/// For addresses and counters.
static constexpr int64_t overheadRegisters = 16;
/// The compiler need not have more of a sweep's loads in flight than fill
/// these.
static constexpr int64_t maxStreamingRegisters = 16;
static constexpr int64_t registerBytes = 4;

namespace {
class Outliner {
public:
  Outliner(const Space &space, const Schedule &schedule, const Target &target)
      : space(space), schedule(schedule), target(target),
        results(schedule.countPoints(space.parallelAxes)) {}

  Outline run() &&;

private:
  int64_t countRegisters(const Access &access, int64_t width) const;
  void addTraffic(const Access &access, bool isFirstTouch = true);
  /// These return the registers that one tile takes.
  int64_t addAccess(const Access &access, int64_t times = 1,
                    bool isFirstTouch = true);
  int64_t addStaging(const Access &read, const Staging &staging);
  int64_t addSweeps();
  void addExchange(const Sweep &sweep);
  void addWrite(const Access &write, int64_t times = 1);
  void addPartialWrites();

  const Space &space;
  const Schedule &schedule;
  const Target &target;
  /// The points of the parallel loops that a thread has.
  int64_t results;
  Outline outline;
};
} // namespace

int64_t Outliner::countRegisters(const Access &access, int64_t width) const {
  return schedule.countPoints(access.axes) / width *
         divideCeilSigned(width * access.elementBytes, registerBytes);
}

void Outliner::addTraffic(const Access &access, bool isFirstTouch) {
  auto getCovered = [&](unsigned axis) {
    const AxisTile &tile = schedule.tiles[axis];
    int64_t extent = space.axes[axis].extent;
    return divideCeilSigned(extent, space.axes[axis].isReduction ? tile.parts
                                                                 : tile.count);
  };
  outline.blockBytes += access.countBytes(getCovered, target.sectorBytes);
  if (isFirstTouch)
    outline.footprintBytes += access.footprintBytes;
}

int64_t Outliner::addAccess(const Access &access, int64_t times,
                            bool isFirstTouch) {
  int64_t width = schedule.getWidth(access);
  int64_t count = schedule.countPoints(access.axes) / width;
  outline.globalAccesses +=
      static_cast<double>(count) * static_cast<double>(times);
  addTraffic(access, isFirstTouch);
  return countRegisters(access, width);
}

void Outliner::addWrite(const Access &write, int64_t times) {
  double before = outline.blockBytes;
  addAccess(write, times);
  outline.storedBytes += outline.blockBytes - before;
}

int64_t Outliner::addStaging(const Access &read, const Staging &staging) {
  int64_t copies = divideCeilSigned(staging.chunks, schedule.threads);
  int64_t points = schedule.countPoints(read.axes);
  int64_t width = schedule.getWidth(read, staging);
  int64_t accesses = copies + points / width;
  outline.globalAccesses += static_cast<double>(copies);
  outline.sharedAccesses += static_cast<double>(accesses);
  outline.sharedBytes += static_cast<double>((copies * staging.width + points) *
                                             read.elementBytes);
  addTraffic(read);
  return countRegisters(read, width);
}

void Outliner::addExchange(const Sweep &sweep) {
  int64_t readers = std::gcd(schedule.threadGroups, schedule.shuffledThreads);
  int64_t shuffles = Log2_64(schedule.shuffledThreads) + Log2_64(readers);
  int64_t reads =
      schedule.threadGroups == 1 ? 0 : schedule.threadGroups / readers;
  int64_t accesses = reads == 0 ? 0 : reads + 1;
  for (NodeId id : sweep.reductions) {
    int64_t bytes = getStorageBytes(space.problem->nodes[id].type);
    outline.shuffles += static_cast<double>(
        results * shuffles * divideCeilSigned(bytes, registerBytes));
    outline.instructions += static_cast<double>(results * (shuffles + reads));
    outline.sharedAccesses += static_cast<double>(results * accesses);
    outline.sharedBytes += static_cast<double>(results * accesses * bytes);
  }
  if (reads != 0 && !sweep.reductions.empty())
    ++outline.barriers;
}

int64_t Outliner::addSweeps() {
  int64_t steps = 1;
  for (unsigned axis : space.reductionAxes)
    steps *= schedule.tiles[axis].count;
  double points = static_cast<double>(schedule.countPoints(space.allAxes)) *
                  static_cast<double>(steps);
  bool keepsTile = schedule.isResident && space.sweeps.size() > 1;
  int64_t resultRegisters = 0;
  int64_t tileRegisters = 0;
  NodeIds seen;
  for (const Sweep &sweep : space.sweeps) {
    bool waits = false;
    for (const Access &read : sweep.reads) {
      bool isFirstTouch = !is_contained(seen, read.node);
      const Stash *stash = schedule.getStash(read.node);
      if (stash) {
        outline.sharedAccesses += points / static_cast<double>(stash->width);
        outline.sharedBytes += points * static_cast<double>(read.elementBytes);
      }
      if (!isFirstTouch && (schedule.isResident || stash))
        continue;
      waits = true;
      int64_t registers = addAccess(read, steps, isFirstTouch);
      if (isFirstTouch) {
        seen.push_back(read.node);
        tileRegisters += keepsTile ? countRegisters(read, 1) : registers;
      }
    }
    for (const Access &write : sweep.writes)
      addWrite(write, steps);
    if (waits)
      outline.roundTrips += static_cast<double>(steps);
    if (!keepsTile)
      outline.instructions += points * sweep.instructions;
    for (NodeId id : sweep.reductions)
      resultRegisters +=
          results *
          divideCeilSigned(getStorageBytes(space.problem->nodes[id].type),
                           registerBytes);
    addExchange(sweep);
  }
  if (!keepsTile)
    return resultRegisters + std::min(tileRegisters, maxStreamingRegisters);
  outline.instructions += points * space.distinctInstructions;
  return resultRegisters + tileRegisters;
}

/// Takes a part to be laid out like the first write.
void Outliner::addPartialWrites() {
  Access partial = space.finalWrites.front();
  partial.maxWidth = schedule.usesAtomics ? 1 : partial.maxWidth;
  if (!schedule.usesAtomics)
    partial.footprintBytes *= static_cast<double>(schedule.parts);
  for (NodeId id : space.sweeps.front().reductions) {
    partial.elementBytes = getStorageBytes(space.problem->nodes[id].type);
    addWrite(partial);
  }
}

Outline Outliner::run() && {
  int64_t registers = overheadRegisters + addSweeps();
  for (const Access &read : space.invariantReads)
    registers += addAccess(read);
  if (schedule.parts > 1) {
    addPartialWrites();
  } else {
    for (auto [index, read] : enumerate(space.finalReads)) {
      const Staging *staging = schedule.getStaging(index);
      registers += staging ? addStaging(read, *staging) : addAccess(read);
    }
    for (const Access &write : space.finalWrites)
      addWrite(write);
    outline.instructions +=
        static_cast<double>(results) * space.finalInstructions;
    if (space.overwritesInvariant && schedule.getCooperatingThreads() > 1)
      ++outline.barriers;
  }
  if (!schedule.stagings.empty())
    ++outline.barriers;
  if (!space.finalReads.empty() || !space.invariantReads.empty())
    outline.roundTrips = std::max(outline.roundTrips, 1.0);

  int64_t blocks = schedule.parts;
  for (unsigned axis : space.parallelAxes)
    if (MulOverflow(blocks, schedule.tiles[axis].count, blocks))
      blocks = std::numeric_limits<int64_t>::max();
  outline.resources = {
      {blocks, 1, 1}, schedule.threads, schedule.sharedBytes, registers};
  return outline;
}

Outline loops::computeOutline(const Space &space, const Schedule &schedule,
                              const Target &target) {
  return Outliner(space, schedule, target).run();
}
