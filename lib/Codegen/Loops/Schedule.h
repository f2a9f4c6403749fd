//===- Schedule.h - Who does what in the general kernel -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Along each axis, a block's tile is cut into one piece for each warp. The
// lanes take turns through that piece, a strip at a time. With 4 lanes, a
// thread tile of 4 and strips of 2, the piece belongs to the lanes
//
//   0 0 1 1 2 2 3 3 0 0 1 1 2 2 3 3
//
// Without a warp tile, the whole block counts as one warp here.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_SCHEDULE_H
#define TILECAST_LIB_CODEGEN_LOOPS_SCHEDULE_H

#include "Space.h"

#include <numeric>

namespace tilecast::loops {

/// How one axis is shared out.
struct AxisTile {
  int64_t block = 1;
  int64_t thread = 1;
  int64_t strip = 1;
  int64_t lanes = 1;
  int64_t warps = 1;
  /// The threads whose ids differ in the lane along this axis alone are this
  /// far apart.
  int64_t laneDistance = 1;
  /// So many of the lanes combine their parts of a reduction by shuffles.
  int64_t shuffledLanes = 1;
  /// Among how many blocks a reduction axis is split. They take turns.
  int64_t parts = 1;
  /// The blocks along a parallel axis, or a block's steps along a reduction.
  int64_t count = 1;
  /// Whether the tiles may reach past the end.
  bool isRagged = false;
  /// So many of a thread's points in a row are all in range, or none is.
  int64_t cell = 1;

  int64_t getThreads() const { return lanes * warps; }
};

/// A transposed read's tile in shared memory. A row runs along the read's
/// fastest axis, and there is one for each position along the first axis. The
/// rows of one thread's strip make a group, or as many short rows as fill the
/// banks. Groups are padded so that neighbouring lanes read different banks.
struct Staging {
  /// An index into `Space::finalReads`.
  unsigned read = 0;
  /// The block copies the tile in `chunks` accesses of `width` elements.
  int64_t width = 1;
  int64_t chunks = 1;
  int64_t groupRows = 1;
  /// In elements.
  int64_t groupSize = 1;
  /// That of all the rows along the first axis, and that of the whole tile.
  int64_t planeSize = 1;
  int64_t size = 1;
  int64_t startBytes = 0;
};

/// A read that several sweeps need, and that is too long for registers. Each
/// thread keeps its own points in shared memory, so none waits for another.
struct Stash {
  NodeId read = 0;
  /// The elements in one access, and in all.
  int64_t width = 1;
  int64_t size = 1;
  int64_t startBytes = 0;
};

struct Schedule {
  llvm::SmallVector<AxisTile, 4> tiles;
  llvm::SmallVector<Staging, 1> stagings;
  llvm::SmallVector<Stash, 0> stashes;
  /// The most elements in an access to global memory.
  int64_t vector = 1;
  int64_t threads = 1;
  int64_t sharedBytes = 0;

  /// The threads that share a reduction make `threadGroups` groups of
  /// `shuffledThreads`. Groups combine their parts through shared memory.
  int64_t shuffledThreads = 1;
  int64_t threadGroups = 1;
  /// Among how many blocks the reductions are split.
  int64_t parts = 1;
  bool usesAtomics = false;
  /// Whether a block's tile covers the reduction loops, so that what one sweep
  /// loads stays in registers for the next.
  bool isResident = true;

  int64_t getCooperatingThreads() const {
    return shuffledThreads * threadGroups;
  }
  /// How many points a thread's tile has along `axes`.
  int64_t countPoints(llvm::ArrayRef<unsigned> axes) const;
  /// The elements that each of a thread's accesses moves.
  int64_t getWidth(const Access &access) const {
    return std::gcd(std::gcd(access.maxWidth, vector),
                    tiles[access.vectorAxis].strip);
  }
  /// The same, for its reads of a staged tile.
  int64_t getWidth(const Access &read, const Staging &staging) const {
    return std::gcd(staging.width, tiles[read.vectorAxis].strip);
  }
  /// Null if that one of the final reads goes straight to registers.
  const Staging *getStaging(unsigned read) const;
  /// Null if each sweep loads that `Read` from global memory.
  const Stash *getStash(NodeId read) const;
  /// The elements of shared memory in which groups exchange one reduction.
  int64_t getExchangeSize(const Space &space) const {
    return countPoints(space.parallelAxes) * threads / shuffledThreads;
  }
};

/// Shared buffers start at multiples of this many bytes.
inline constexpr int64_t sharedAlignment = 16;

/// The product of two counts. It saturates far above any limit, but low enough
/// to compute with.
int64_t multiply(int64_t a, int64_t b);

/// The most points in a thread's tile; at least 1.
int64_t getMaxThreadPoints(const Space &space);

/// The error says why `config` does not suit `space`. The target's limits are
/// left to the caller.
llvm::Expected<Schedule>
computeSchedule(const Space &space, const Config &config, const Target &target);

/// That of the first launch, if the reductions are split.
Outline computeOutline(const Space &space, const Schedule &schedule,
                       const Target &target);

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_SCHEDULE_H
