//===- TileSpace.cpp - The configurations worth ranking -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/TileSpace.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilecast;

/// The multiples of 3 are there to fill the last wave of blocks.
static constexpr int64_t blockSizes[] = {1,  2,  4,  8,   16,  32,
                                         48, 64, 96, 128, 192, 256};
static constexpr std::pair<int64_t, int64_t> threadTiles[] = {
    {1, 1}, {1, 4}, {2, 2}, {2, 4},  {4, 1},  {4, 2},  {4, 4},
    {4, 8}, {8, 4}, {8, 8}, {8, 12}, {12, 8}, {8, 16}, {16, 8}};
static constexpr int64_t threadDepths[] = {4, 8, 16, 32};

/// The sizes that need fewer tiles to cover `extent` than any smaller one.
static SmallVector<int64_t> getBlockSizes(int64_t extent) {
  SmallVector<int64_t> sizes;
  for (int64_t size : blockSizes)
    if (sizes.empty() ||
        divideCeil(extent, size) < divideCeil(extent, sizes.back()))
      sizes.push_back(size);
  return sizes;
}

namespace {
/// The rules that keep the space small. They leave out tiles that are seldom
/// the fastest, and then by little.
struct MatmulSpace {
  int64_t m, n, k;
  const Target &target;

  double getBlocksPerCore(int64_t blockM, int64_t blockN) const {
    return static_cast<double>(divideCeil(m, blockM)) *
           static_cast<double>(divideCeil(n, blockN)) /
           static_cast<double>(target.numCores);
  }

  bool isUsefulBlock(int64_t blockM, int64_t blockN) const {
    // A narrow tile reloads an operand often, unless the problem is as narrow.
    if ((blockM < m && (blockM < 8 || blockN > 4 * blockM)) ||
        (blockN < n && (blockN < 8 || blockM > 4 * blockN)))
      return false;
    double blocksPerCore = getBlocksPerCore(blockM, blockN);
    int64_t area = blockM * blockN;
    bool isLargest = std::max(blockM, blockN) == *std::rbegin(blockSizes);
    return (blocksPerCore >= 0.3 || area <= 256) &&
           (blocksPerCore <= 8 || area >= 64 * 64 || isLargest);
  }

  /// Small thread tiles read shared memory too often, so only small or narrow
  /// blocks get them; and a block tile is shared by several threads.
  static bool isUsefulThreadTile(int64_t blockM, int64_t blockN,
                                 int64_t threadArea) {
    int64_t blockArea = blockM * blockN;
    bool isNarrow = std::min(blockM, blockN) < 8;
    return (threadArea >= 64 || blockArea <= 32 * threadArea || isNarrow) &&
           threadArea <= std::max<int64_t>(blockArea / 8, 4);
  }

  static bool isUsefulThreadCount(int64_t threads, int64_t blockArea,
                                  int64_t parts) {
    if (threads == 64)
      return parts == 1 || blockArea <= 256;
    if (threads == 512)
      return blockArea <= 256;
    return threads == 128 || threads == 256 || threads == 384;
  }

  /// The multiply-adds between two barriers must repay the wait.
  bool isUsefulDepth(int64_t depth, int64_t threadArea, int64_t parts) const {
    if (depth == 4)
      return k <= 4 * parts && k > 2 * (parts - 1);
    return depth * parts < 2 * k && (depth < 32 || threadArea <= 4);
  }

  void addThreadTiles(int64_t blockM, int64_t blockN,
                      std::vector<Config> &configs) const {
    int64_t area = blockM * blockN;
    // Splitting the reduction is for when parallel work is scarce.
    int64_t maxParts =
        getBlocksPerCore(blockM, blockN) <= 4 || area < 64 * 64 ? 64 : 1;
    for (auto [threadM, threadN] : threadTiles) {
      int64_t threadArea = threadM * threadN;
      if (blockM % threadM != 0 || blockN % threadN != 0 ||
          !isUsefulThreadTile(blockM, blockN, threadArea))
        continue;
      for (int64_t parts = 1; parts <= maxParts; parts *= 2)
        if (isUsefulThreadCount(area / threadArea * parts, area, parts))
          for (int64_t depth : threadDepths)
            if (isUsefulDepth(depth, threadArea, parts))
              configs.push_back({{blockM, blockN, depth * parts},
                                 {},
                                 {threadM, threadN, depth}});
    }
  }
};
} // namespace

std::vector<Config> tilecast::enumerateMatmulConfigs(int64_t m, int64_t n,
                                                     int64_t k,
                                                     const Target &target) {
  // This one suits any problem, however small.
  std::vector<Config> configs = {{{16, 16, 8}, {}, {2, 2, 8}}};
  MatmulSpace space{m, n, k, target};
  for (int64_t blockM : getBlockSizes(m))
    for (int64_t blockN : getBlockSizes(n))
      if (space.isUsefulBlock(blockM, blockN))
        space.addThreadTiles(blockM, blockN, configs);
  llvm::sort(configs);
  configs.erase(llvm::unique(configs), configs.end());
  return configs;
}
