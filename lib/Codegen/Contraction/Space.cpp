//===- Space.cpp - The configurations worth ranking -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Rules leave out the tiles that are seldom the fastest, and then by little. Of
// the rest, the block tiles are taken in the order of a rough estimate of their
// time, each with all of its thread tiles, until there are enough.
//
//===----------------------------------------------------------------------===//

#include "Contraction.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::contraction;

/// The multiples of 3 are there to fill the last wave of blocks.
static constexpr int64_t blockSizes[] = {8, 16, 32, 48, 64, 96, 128, 192, 256};
static constexpr int64_t threadSizes[] = {1, 2, 4, 8, 12, 16};
static constexpr int64_t threadDepths[] = {4, 8, 16, 32};
/// The registers that a thread's sums may take.
static constexpr int64_t maxSumBytes = 512;

/// No more block tiles are taken once there are this many candidates.
static constexpr size_t enoughWhole = 170;
static constexpr size_t enoughSplit = 70;
static constexpr size_t enoughWithoutReuse = 40;

static double toDouble(int64_t value) { return static_cast<double>(value); }

/// A small extent itself, and the sizes that need fewer tiles to cover `extent`
/// than any smaller one.
static SmallVector<int64_t> getBlockSizes(int64_t extent) {
  if (extent <= blockSizes[0])
    return {extent};
  SmallVector<int64_t> sizes;
  for (int64_t size : blockSizes)
    if (sizes.empty() ||
        divideCeil(extent, size) < divideCeil(extent, sizes.back()))
      sizes.push_back(size);
  if (extent < blockSizes[1])
    sizes.push_back(extent);
  return sizes;
}

static SmallVector<int64_t> getThreadSizes(int64_t block) {
  SmallVector<int64_t> sizes;
  for (int64_t size : threadSizes)
    if (block % size == 0)
      sizes.push_back(size);
  if (block < blockSizes[1] && !is_contained(sizes, block))
    sizes.push_back(block);
  return sizes;
}

namespace {
struct BlockTile {
  int64_t m = 1, n = 1;
  int64_t split = 1;
  double cycles = 0;

  int64_t getArea() const { return m * n; }
  bool isNarrow() const { return std::min(m, n) < 8; }
  bool operator<(const BlockTile &other) const {
    return std::tie(cycles, m, n, split) <
           std::tie(other.cycles, other.m, other.n, other.split);
  }
};

class Space {
public:
  Space(const Contraction &contraction, const Target &target,
        std::vector<Config> &configs);
  void enumerate();

private:
  double getBlocksPerCore(const BlockTile &block) const;
  BlockTile getBlock(int64_t m, int64_t n, int64_t split) const;
  bool isUsefulShape(const BlockTile &block) const;
  bool isUsefulSize(const BlockTile &block) const;
  bool isUsefulThreadTile(const BlockTile &block, int64_t m, int64_t n) const;
  void addSplits(const BlockTile &whole,
                 SmallVectorImpl<BlockTile> &blocks) const;
  void addConfig(const BlockTile &block, std::array<int64_t, 3> thread,
                 int64_t parts);
  void addThreadTiles(const BlockTile &block);
  void addBest(MutableArrayRef<BlockTile> blocks, size_t enough);

  const Contraction &contraction;
  const std::array<int64_t, numDimensions> &extents;
  const Target &target;
  std::vector<Config> &configs;
  /// The widest access that any operand allows.
  int64_t vector = 1;
};
} // namespace

Space::Space(const Contraction &contraction, const Target &target,
             std::vector<Config> &configs)
    : contraction(contraction), extents(contraction.extents), target(target),
      configs(configs) {
  for (const Factor &factor : contraction.factors)
    vector = std::max(vector, factor.maxWidth);
  for (const Access &access : concat<const Access>(contraction.epilogue.reads,
                                                   contraction.epilogue.writes))
    vector = std::max(vector, std::min(access.walks[N].width, maxStrip));
}

double Space::getBlocksPerCore(const BlockTile &block) const {
  return toDouble(divideCeilSigned(extents[M], block.m)) *
         toDouble(divideCeilSigned(extents[N], block.n)) *
         toDouble(extents[Batch]) * toDouble(block.split) /
         toDouble(target.numCores);
}

BlockTile Space::getBlock(int64_t m, int64_t n, int64_t split) const {
  BlockTile block{m, n, split};
  // Staging an element takes about as long as this many multiply-adds, and
  // storing one as long as staging two.
  constexpr double stagingCost = 8;
  double work = toDouble(extents[K]) / toDouble(split) *
                    (toDouble(m * n) + stagingCost * toDouble(m + n)) +
                2 * stagingCost * toDouble(m * n);
  block.cycles = std::ceil(getBlocksPerCore(block)) * work / target.fp32Lanes;
  if (split > 1) {
    constexpr double launchNs = 1000;
    double bytes = toDouble(extents[Batch]) * toDouble(extents[M]) *
                   toDouble(extents[N]) *
                   toDouble(split * contraction.sumBytes);
    block.cycles += (launchNs + bytes / target.l2GBPerSecond) * target.clockGHz;
  }
  return block;
}

/// A narrow tile reloads a factor often, unless the problem is as narrow.
bool Space::isUsefulShape(const BlockTile &block) const {
  return (block.m >= extents[M] || block.n <= 4 * block.m) &&
         (block.n >= extents[N] || block.m <= 4 * block.n);
}

bool Space::isUsefulSize(const BlockTile &block) const {
  double blocksPerCore = getBlocksPerCore(block);
  bool isLargest = std::max(block.m, block.n) == *std::rbegin(blockSizes) ||
                   (block.m >= extents[M] && block.n >= extents[N]);
  return (blocksPerCore >= 0.3 || block.getArea() <= 256) &&
         (blocksPerCore <= 8 || block.getArea() >= 64 * 64 || isLargest);
}

/// Offers to make up one or two blocks for each core, if there are fewer.
void Space::addSplits(const BlockTile &whole,
                      SmallVectorImpl<BlockTile> &blocks) const {
  // A shorter sum is over before a second launch would have started.
  constexpr int64_t leastExtent = 512;
  constexpr int64_t leastShare = 64;
  double blocksPerCore = getBlocksPerCore(whole);
  if (extents[K] < leastExtent || blocksPerCore > 1)
    return;
  int64_t previous = 1;
  for (double wanted : {1.0, 2.0}) {
    int64_t split = std::min({static_cast<int64_t>(wanted / blocksPerCore),
                              extents[K] / leastShare, Config::maxTileSize});
    if (split > std::exchange(previous, std::max(previous, split)))
      blocks.push_back(getBlock(whole.m, whole.n, split));
  }
}

/// Small or oblong thread tiles read shared memory too often, so only small or
/// narrow blocks get them; and a block tile is shared by several threads.
bool Space::isUsefulThreadTile(const BlockTile &block, int64_t m,
                               int64_t n) const {
  int64_t area = m * n;
  int64_t mostArea = maxSumBytes / contraction.sumBytes;
  // A share of a sum is too short to repay the largest.
  if (area > mostArea || (block.split > 1 && area == mostArea) ||
      area > std::max<int64_t>(block.getArea() / 8, 4))
    return false;
  if (block.isNarrow())
    return block.m < block.n ? m == block.m && n <= 8 : n == block.n && m <= 8;
  auto [least, most] = std::minmax(m, n);
  return area >= 4 && most <= std::max<int64_t>(2 * least, 4) &&
         (area >= mostArea / 2 ||
          block.getArea() <= (block.split > 1 && area >= 32 ? 64 : 32) * area);
}

static bool isUsefulThreadCount(int64_t threads, const BlockTile &block,
                                int64_t parts) {
  // Blocks that split a sum leave their threads little to split.
  if (block.split > 1)
    return (threads == 128 || threads == 256) &&
           (parts <= 4 || std::min(block.m, block.n) <= 16);
  if (threads == 64)
    return parts == 1 || block.getArea() <= 256;
  if (threads == 512)
    return block.getArea() <= 256;
  return threads == 128 || threads == 256 || threads == 384;
}

/// The multiply-adds between two barriers must repay the wait.
static bool isUsefulDepth(int64_t depth, int64_t threadArea, int64_t parts,
                          int64_t share) {
  if (depth == 4)
    return share <= 4 * parts && share > 2 * (parts - 1);
  return depth * parts < 2 * share && (depth < 32 || threadArea <= 4);
}

void Space::addConfig(const BlockTile &block, std::array<int64_t, 3> thread,
                      int64_t parts) {
  int64_t depth = thread[K] * parts;
  int64_t stageBytes = depth * (block.m * contraction.factors[M].stagedBytes +
                                block.n * contraction.factors[N].stagedBytes);
  // What is on its way to shared memory waits in registers.
  int64_t threads = block.getArea() / (thread[M] * thread[N]) * parts;
  int64_t heldBytes =
      stageBytes / threads + thread[M] * thread[N] * contraction.sumBytes;
  if (stageBytes >= target.maxSharedBytesPerBlock ||
      heldBytes > 4 * (std::min(target.maxRegistersPerThread,
                                target.registersPerCore / threads) -
                       32))
    return;

  size_t numLoops = 0;
  for (const Loops &loops : contraction.classes)
    numLoops += loops.size();
  Config &config = configs.emplace_back();
  config.block.assign(numLoops, 1);
  config.thread.assign(numLoops, 1);
  std::array<int64_t, 3> sizes = {block.m, block.n, depth};
  for (unsigned dimension : {M, N, K}) {
    unsigned loop = contraction.classes[dimension].back();
    config.block[loop] = sizes[dimension];
    config.thread[loop] = thread[dimension];
  }
  config.vector = vector;
  config.stages = 2 * stageBytes < target.maxSharedBytesPerBlock ? 2 : 1;
  if (block.split > 1)
    config.split = block.split;
}

void Space::addThreadTiles(const BlockTile &block) {
  // Splitting the reduction is for when parallel work is scarce.
  int64_t maxParts =
      getBlocksPerCore(block) <= 4 || block.getArea() < 64 * 64 ? 64 : 1;
  int64_t share = divideCeilSigned(extents[K], block.split);
  SmallVector<int64_t> columns = getThreadSizes(block.n);
  for (int64_t m : getThreadSizes(block.m))
    for (int64_t n : columns) {
      if (!isUsefulThreadTile(block, m, n))
        continue;
      for (int64_t parts = 1; parts <= maxParts; parts *= 2)
        if (isUsefulThreadCount(block.getArea() / (m * n) * parts, block,
                                parts))
          for (int64_t depth : threadDepths)
            if (isUsefulDepth(depth, m * n, parts, share))
              addConfig(block, {m, n, depth}, parts);
    }
}

void Space::addBest(MutableArrayRef<BlockTile> blocks, size_t enough) {
  llvm::sort(blocks);
  size_t first = configs.size();
  for (const BlockTile &block : blocks)
    if (configs.size() - first < enough)
      addThreadTiles(block);
}

void Space::enumerate() {
  // Staging gains a single row nothing but long, even loads.
  bool hasReuse = std::min(extents[M], extents[N]) > 1;
  if (!hasReuse && (std::max(extents[M], extents[N]) < 64 || extents[K] < 64))
    return;
  SmallVector<BlockTile> whole;
  SmallVector<BlockTile> split;
  for (int64_t m : getBlockSizes(extents[M]))
    for (int64_t n : getBlockSizes(extents[N])) {
      BlockTile block = getBlock(m, n, 1);
      if (!isUsefulShape(block))
        continue;
      if (isUsefulSize(block))
        whole.push_back(block);
      if (hasReuse)
        addSplits(block, split);
    }
  addBest(whole, hasReuse ? enoughWhole : enoughWithoutReuse);
  // The estimate is too rough to rule out what comes close.
  if (!whole.empty())
    erase_if(split, [&](const BlockTile &block) {
      return block.cycles > 1.1 * whole.front().cycles;
    });
  size_t firstSplit = configs.size();
  addBest(split, enoughSplit);
  if (!canUseAtomics(contraction))
    return;
  // Only the likeliest, since most users do not allow them.
  size_t end = std::min(configs.size(), firstSplit + enoughSplit / 2);
  for (size_t i = firstSplit; i < end; ++i)
    configs.emplace_back(Config(configs[i])).atomics = 1;
}

void contraction::enumerateConfigs(const Contraction &contraction,
                                   const Target &target,
                                   std::vector<Config> &configs) {
  Space(contraction, target, configs).enumerate();
}
