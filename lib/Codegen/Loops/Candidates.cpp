//===- Candidates.cpp - The general kernel's configurations ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A candidate is built in three steps: a vector along the fastest axis, threads
// along the axes in their order, and repeats of the thread's tile, which put
// more loads in flight. Sizes follow the extents, so that few threads are idle.
//
//===----------------------------------------------------------------------===//

#include "Candidates.h"

#include "Schedule.h"

#include "llvm/ADT/bit.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;

/// Shorter runs of neighbouring bytes waste a share of each cache line.
static constexpr int64_t lineBytes = 128;
static constexpr int64_t widestAccessBytes = 16;
/// The most elements of a row that a thread keeps between sweeps.
static constexpr int64_t maxResidentPoints = 64;

static int64_t roundUpToPowerOf2(int64_t value) {
  return static_cast<int64_t>(PowerOf2Ceil(value));
}

/// A block size that does well on most problems: a power of two.
static int64_t getUsualThreads(const Target &target) {
  return std::min<int64_t>(256, bit_floor<uint64_t>(target.maxThreadsPerBlock));
}

/// The least size that covers `extent` in as few pieces as `limit` does.
static int64_t balance(int64_t extent, int64_t limit) {
  return divideCeilSigned(extent, divideCeilSigned(extent, limit));
}

namespace {
/// A configuration in the making, in terms of axes.
class Shape {
public:
  Shape(const Space &space, int64_t width)
      : threads(space.axes.size(), 1), thread(threads), space(&space) {
    thread[0] = width;
    int64_t widest = 1;
    for (const Axis &axis : space.axes)
      widest = std::max(widest, axis.width);
    if (widest > 1)
      vector = width < space.axes[0].width ? width : widest;
  }

  /// How many tiles of the present size cover `axes`.
  int64_t countTiles(ArrayRef<unsigned> axes) const {
    int64_t count = 1;
    for (unsigned axis : axes)
      count = multiply(count, divideCeilSigned(space->axes[axis].extent,
                                               threads[axis] * thread[axis]));
    return count;
  }
  int64_t countThreads() const { return product_of(threads); }

  /// Multiplies the threads along `axes` by up to `limit`.
  void spread(ArrayRef<unsigned> axes, int64_t limit, int64_t warpSize);
  /// The same in powers of two, as shuffles need. Returns the factor left over.
  int64_t spreadEvenly(ArrayRef<unsigned> axes, int64_t limit);
  /// Multiplies the thread's tile along `axes` by about `limit`.
  void repeat(ArrayRef<unsigned> axes, int64_t limit);
  Config getConfig() const;

  SmallVector<int64_t, 4> threads;
  SmallVector<int64_t, 4> thread;
  std::optional<int64_t> vector;

private:
  /// A tile that fits one run-time size exactly fits its neighbours badly.
  int64_t countTilesToFit(unsigned axis) const {
    int64_t tiles = countTiles(axis);
    return space->axes[axis].isStatic ? tiles : roundUpToPowerOf2(tiles);
  }

  const Space *space;
};

class Enumerator {
public:
  Enumerator(const Space &space, const Target &target,
             std::vector<Config> &configs);
  void run();

private:
  void add(Config config);
  void addRepeats(const Shape &shape, ArrayRef<unsigned> axes,
                  ArrayRef<int64_t> factors);
  void addMaps(int64_t width);
  void addTransposes(const Access &read);
  bool isCoalesced(const Shape &shape) const;
  void addSplits(Shape shape);
  void addSweeps(const Shape &shape);
  void addReductions(int64_t width);

  const Space &space;
  const Target &target;
  std::vector<Config> &configs;
  size_t firstConfig;
  /// The threads that the GPU holds at once.
  int64_t capacity;
  /// Up to two parallel axes, along which neighbours share the most reads.
  Loops reuseAxes;
  /// The largest read that could be staged, if any can.
  const Access *transposed = nullptr;
};
} // namespace

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

void Shape::spread(ArrayRef<unsigned> axes, int64_t limit, int64_t warpSize) {
  for (unsigned axis : axes) {
    int64_t tiles = countTilesToFit(axis);
    int64_t factor = balance(tiles, limit);
    // Tiles along the fastest axis start at whole lines.
    if (axis == 0 && tiles > limit)
      factor = std::min<int64_t>(limit, alignTo(factor, warpSize));
    threads[axis] *= factor;
    limit /= factor;
  }
}

int64_t Shape::spreadEvenly(ArrayRef<unsigned> axes, int64_t limit) {
  for (unsigned axis : axes) {
    int64_t factor = std::min(limit, roundUpToPowerOf2(countTiles(axis)));
    threads[axis] *= factor;
    limit /= factor;
  }
  return limit;
}

void Shape::repeat(ArrayRef<unsigned> axes, int64_t limit) {
  for (unsigned axis : axes) {
    int64_t tiles = countTilesToFit(axis);
    int64_t factor = tiles;
    if (tiles > limit + limit / 2) {
      // A factor that divides needs no guards, and wastes no short axis.
      factor = limit;
      while (tiles % factor != 0)
        --factor;
      bool isExact =
          space->axes[axis].multiple % (threads[axis] * thread[axis]) == 0;
      if (!isExact || 2 * factor <= limit || tiles > 8 * limit)
        factor = balance(tiles, limit);
    }
    thread[axis] *= factor;
    limit = std::max<int64_t>(limit / factor, 1);
  }
}

Config Shape::getConfig() const {
  Config config;
  config.block.assign(space->numOriginalLoops, 1);
  config.thread = config.block;
  for (auto [index, axis] : enumerate(space->axes)) {
    config.block[axis.loops.back()] = threads[index] * thread[index];
    config.thread[axis.loops.back()] = thread[index];
  }
  config.vector = vector;
  return config;
}

Enumerator::Enumerator(const Space &space, const Target &target,
                       std::vector<Config> &configs)
    : space(space), target(target), configs(configs),
      firstConfig(configs.size()),
      capacity(target.numCores * target.maxWarpsPerCore * target.warpSize) {
  // Sharing a few bytes is not worth a candidate.
  for (unsigned axis : space.parallelAxes)
    if (space.axes[axis].reusedBytes > lineBytes)
      reuseAxes.push_back(axis);
  sort(reuseAxes, [&](unsigned a, unsigned b) {
    return std::pair(-space.axes[a].reusedBytes, a) <
           std::pair(-space.axes[b].reusedBytes, b);
  });
  reuseAxes.truncate(std::min<size_t>(reuseAxes.size(), 2));
  for (const Access &read : space.finalReads)
    if (space.reductionAxes.empty() && read.isTransposed() &&
        (!transposed || read.footprintBytes > transposed->footprintBytes))
      transposed = &read;
}

void Enumerator::add(Config config) {
  if ((transposed || space.sweeps.size() > 1) && !config.stages)
    config.stages = 0;
  if (!is_contained(drop_begin(configs, firstConfig), config))
    configs.push_back(std::move(config));
}

/// Leaves out those that would leave cores without a block.
void Enumerator::addRepeats(const Shape &shape, ArrayRef<unsigned> axes,
                            ArrayRef<int64_t> factors) {
  for (int64_t factor : factors) {
    Shape repeated = shape;
    repeated.repeat(axes, factor);
    if (2 * repeated.countTiles(space.parallelAxes) >= target.numCores)
      add(repeated.getConfig());
  }
}

//===----------------------------------------------------------------------===//
// Without reductions
//===----------------------------------------------------------------------===//

void Enumerator::addMaps(int64_t width) {
  bool isNarrowed = width < space.axes[0].width;
  for (int64_t threads : {64, 128, 256, 512}) {
    Shape shape(space, width);
    if (threads == 64 && shape.countTiles(space.allAxes) > capacity)
      continue;
    shape.spread(space.allAxes, threads, target.warpSize);
    add(shape.getConfig());
    // Repeats do not help a large read that is not coalesced.
    bool isScattered =
        transposed && shape.threads[0] >= target.warpSize &&
        2 * transposed->footprintBytes >= space.finalWrites[0].footprintBytes;
    if (isNarrowed || threads == 64 || isScattered)
      continue;
    addRepeats(shape, space.allAxes, {2, 4});
    if (width * space.elementBytes < widestAccessBytes)
      addRepeats(shape, space.allAxes, {8});
    if (threads <= 256 && !reuseAxes.empty())
      addRepeats(shape, reuseAxes.front(), {2, 4});
  }
}

void Enumerator::addTransposes(const Access &read) {
  unsigned rowAxis = read.strides[0].second;
  int64_t width = space.axes[0].width;
  int64_t rowWidth = space.axes[rowAxis].width;
  int64_t rowExtent = space.axes[rowAxis].extent;
  auto getShape = [&](int64_t threads, int64_t runBytes, int64_t rows) {
    Shape shape(space, width);
    shape.thread[rowAxis] = std::min(rows, rowExtent);
    int64_t lanes = runBytes / (width * space.elementBytes);
    shape.spread(0, std::clamp<int64_t>(lanes, 1, threads), target.warpSize);
    shape.spread(rowAxis, threads / shape.countThreads(), target.warpSize);
    shape.spread(space.allAxes, threads / shape.countThreads(),
                 target.warpSize);
    return shape;
  };
  // Rows of the result that start within a sector share it with another block,
  // so their runs should be longer.
  SmallVector<int64_t, 3> runs{lineBytes, 2 * lineBytes};
  if (width * space.elementBytes < widestAccessBytes)
    runs = {2 * lineBytes, 4 * lineBytes, 8 * lineBytes};
  int64_t leastRowBytes = rowWidth > 1 ? lineBytes / 2 : target.sectorBytes;
  for (int64_t threads : {128, 256}) {
    // A thread can transpose a square of vectors in its registers.
    for (int64_t runBytes : {lineBytes / 2, lineBytes})
      if (rowWidth > 1 && width * rowWidth <= maxResidentPoints)
        add(getShape(threads, runBytes, rowWidth).getConfig());

    for (int64_t runBytes : runs)
      for (int64_t rows : {1, 2, 4, 8, 16}) {
        Shape shape = getShape(threads, runBytes, rows);
        int64_t rowLength = shape.threads[rowAxis] * shape.thread[rowAxis];
        bool isNarrow = shape.countTiles(0) == 1;
        bool hasConflicts =
            rows < rowWidth &&
            shape.threads[0] * rowWidth * read.elementBytes > lineBytes;
        if (hasConflicts || rows * width > maxResidentPoints ||
            (rowLength < rowExtent &&
             rowLength * read.elementBytes < leastRowBytes) ||
            (!isNarrow && rowLength * read.elementBytes > 4 * lineBytes))
          continue;
        Config config = shape.getConfig();
        config.stages = 1;
        add(std::move(config));
      }
  }
}

//===----------------------------------------------------------------------===//
// With reductions
//===----------------------------------------------------------------------===//

bool Enumerator::isCoalesced(const Shape &shape) const {
  int64_t runBytes = shape.threads[0] * shape.thread[0] * space.elementBytes;
  int64_t steps = shape.countTiles(0);
  if (steps == 1 || runBytes >= lineBytes)
    return true;
  // Short rows are loaded at once, and the cache joins the pieces.
  return space.axes[0].isReduction &&
         (space.isOrdered || steps <= 4 ||
          (steps <= 8 && runBytes >= target.sectorBytes));
}

void Enumerator::addSplits(Shape shape) {
  int64_t blocks = shape.countTiles(space.parallelAxes);
  bool isWide = shape.thread[0] * space.elementBytes >= widestAccessBytes;
  shape.repeat(space.reductionAxes, isWide ? 4 : 8);
  int64_t steps = 1;
  for (unsigned axis : space.reductionAxes)
    steps = std::max(steps, shape.countTiles(axis));
  for (int64_t share : {4, 2, 1}) {
    int64_t parts = capacity / share / shape.countThreads() / blocks;
    if (std::min(parts, steps) < 2)
      continue;
    Config config = shape.getConfig();
    config.split = divideCeilSigned(steps, divideCeilSigned(steps, parts));
    add(config);
    if (space.isAtomicUpdate) {
      config.atomics = 1;
      add(std::move(config));
    }
  }
}

/// Adds `shape` with the repeats that suit it.
void Enumerator::addSweeps(const Shape &shape) {
  ArrayRef<unsigned> axes = space.reductionAxes;
  if (space.isOrdered)
    axes = axes.take_front();
  int64_t steps = shape.countTiles(space.reductionAxes);
  int64_t threads = shape.countThreads();
  int64_t blocks = shape.countTiles(space.parallelAxes);
  auto addWith = [&](int64_t loads, bool triesRepeats) {
    Shape repeated = shape;
    repeated.repeat(axes, loads);
    add(repeated.getConfig());
    if (!triesRepeats || threads > 256)
      return;
    for (unsigned axis : reuseAxes)
      addRepeats(repeated, axis, {2, 4});
    if (reuseAxes.size() == 2)
      for (int64_t factor : {2, 4}) {
        Shape square = repeated;
        square.repeat(reuseAxes[0], factor);
        addRepeats(square, reuseAxes[1], {2});
      }
    if (reuseAxes.empty() && steps <= 4)
      addRepeats(repeated, space.parallelAxes, {steps == 1 ? 4 : 2});
  };

  bool isWide = shape.thread[0] * space.elementBytes >= widestAccessBytes;
  auto isStatic = [&](unsigned axis) { return space.axes[axis].isStatic; };
  if (space.sweeps.size() > 1 && !space.isOrdered && all_of(axes, isStatic)) {
    int64_t points = steps * shape.thread[0];
    if (points <= maxResidentPoints)
      addWith(steps, /*triesRepeats=*/points <= 8);
    // Rows leave the registers only when they are too long for a large block.
    if (points <= maxResidentPoints / 2 ||
        (space.axes[0].isReduction && threads < 512))
      return;
    if (points * threads * space.elementBytes < target.maxSharedBytesPerBlock)
      for (int64_t loads : {4, 8}) {
        Shape repeated = shape;
        repeated.repeat(axes, isWide ? loads : 2 * loads);
        Config config = repeated.getConfig();
        config.stages = 1;
        add(std::move(config));
      }
  }
  if (space.isSplittable() && steps >= 256 && 2 * blocks < target.numCores)
    return;
  // A window of 3 by 3 is worth loading at once.
  if (isWide && steps != 9)
    addWith(4, /*triesRepeats=*/true);
  // ptxas unrolls a loop with a run-time count, so its body must be smaller.
  if (!isWide || (steps >= 8 && all_of(axes, isStatic)))
    addWith(8, /*triesRepeats=*/!isWide || steps == 9);
}

void Enumerator::addReductions(int64_t width) {
  Shape empty(space, width);
  int64_t length = empty.countTiles(space.reductionAxes);
  int64_t results = empty.countTiles(space.parallelAxes);
  bool isNarrowed = width < space.axes[0].width;
  int64_t mostSharers =
      space.isOrdered ? 1
                      : std::max(roundUpToPowerOf2(length),
                                 length == 1 ? 1 : target.warpSize / results);
  for (int64_t threads : {128, 256, 512, 1024}) {
    if (threads > target.maxThreadsPerBlock || (isNarrowed && threads == 512))
      continue;
    for (int64_t sharers = 1; sharers <= std::min(threads, mostSharers);
         sharers *= 2) {
      Shape shape = empty;
      if (sharers == 1) {
        shape.spread(space.parallelAxes, threads, target.warpSize);
      } else {
        int64_t idle = shape.spreadEvenly(space.reductionAxes, sharers);
        shape.threads[space.reductionAxes.front()] *= idle;
        shape.spreadEvenly(space.parallelAxes, threads / sharers);
      }
      int64_t actual = shape.countThreads();
      if ((threads > 128 && 2 * actual <= threads) || !isCoalesced(shape) ||
          (sharers > 1 && actual % target.warpSize != 0))
        continue;

      // More threads to a result than coalescing asks for pay only while they
      // have enough to do, or the GPU has room.
      int64_t runBytes = shape.threads[0] * width * space.elementBytes;
      bool isAlongRow = space.axes[0].isReduction;
      bool isNeeded = isAlongRow && runBytes <= lineBytes &&
                      shape.threads[0] == sharers && runBytes >= 64;
      int64_t steps = shape.countTiles(space.reductionAxes);
      if (sharers > 1 && !isNeeded && steps < (isAlongRow ? 2 : 8) &&
          results > capacity / sharers)
        continue;
      // Large blocks are for sharing long reductions.
      bool isTall = isAlongRow ? sharers == actual
                               : sharers > 1 && runBytes <= 2 * lineBytes;
      if (threads > 256 && !isTall)
        continue;
      addSweeps(shape);
      if (space.isSplittable() && !isNarrowed &&
          (threads == 256 || (threads == 512 && isAlongRow)) &&
          (isTall || sharers == 1 || runBytes == 4 * lineBytes))
        addSplits(shape);
    }
  }
}

void Enumerator::run() {
  int64_t width = space.axes[0].width;
  // Narrower accesses make more threads, which pays while the GPU has room.
  SmallVector<int64_t, 2> widths{width};
  Shape widest(space, width);
  bool hasRoom = widest.countTiles(space.parallelAxes) < capacity / 2 &&
                 widest.countTiles(space.allAxes) / 64 < capacity;
  // Windows that slide along the fastest axis are read lane by lane anyway.
  if (width > 1 && !space.axes[0].isReduction &&
      (hasRoom || space.axes[0].isSliding))
    widths.push_back(std::max<int64_t>(width / 4, 1));
  for (int64_t each : widths)
    space.reductionAxes.empty() ? addMaps(each) : addReductions(each);

  if (transposed)
    addTransposes(*transposed);

  // A point for each thread is legal however large the graph.
  Shape plain(space, 1);
  plain.spread(space.parallelAxes, getUsualThreads(target), target.warpSize);
  add(plain.getConfig());
}

void loops::enumerateCandidates(const Space &space, const Target &target,
                                std::vector<Config> &configs) {
  Enumerator(space, target, configs).run();
}

Config loops::chooseSecondPass(const Space &space, const Target &target) {
  int64_t threads = getUsualThreads(target);
  constexpr int64_t loads = 8;
  int64_t results = Shape(space, 1).countTiles(space.parallelAxes);
  bool isLarge =
      results >= 4 * threads * target.numCores && !space.axes[0].isReduction;
  Shape shape(space, isLarge ? space.axes[0].width : 1);
  // Threads share the parts until each has one batch of loads, but leave a
  // sector's worth of results to a block.
  int64_t parts = shape.countTiles(space.reductionAxes);
  int64_t columns = std::min<int64_t>(roundUpToPowerOf2(results), 8);
  int64_t sharers = std::min(roundUpToPowerOf2(divideCeilSigned(parts, loads)),
                             threads / columns);
  shape.spreadEvenly(space.reductionAxes, sharers);
  shape.spreadEvenly(space.parallelAxes, threads / sharers);
  shape.spreadEvenly(space.reductionAxes, threads / shape.countThreads());
  if (int64_t count = shape.countThreads(); count < target.warpSize)
    shape.threads[space.reductionAxes.front()] *= target.warpSize / count;
  shape.repeat(space.reductionAxes, loads);
  if (product_of(shape.thread) > getMaxThreadPoints(space))
    fill(shape.thread, 1);
  return shape.getConfig();
}
