//===- Screening.cpp - Rough features from an outline ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/Ranking.h"

#include <cmath>

using namespace tilecast;

/// The instructions that find a thread's place, and that each access adds.
static constexpr double setupInstructions = 16;
static constexpr double addressInstructions = 2;
/// The compiler unrolls no loop beyond about this many instructions.
static constexpr double maxCodeSize = 4000;
/// ptxas takes more registers than it needs, to load early.
static constexpr double registerSlack = 1.17;
static constexpr double wordBytes = 4;
static constexpr double pageBytes = 1024;

Features tilecast::estimateFeatures(const Outline &outline,
                                    const Target &target) {
  const Resources &resources = outline.resources;
  int64_t registers =
      std::min(int64_t(registerSlack * double(resources.registers)),
               getRegisterLimit(target, resources.threads));
  Occupancy occupancy = computeOccupancy(
      target, {resources.threads, registers, resources.sharedBytes});

  Features f;
  f.blocks = double(resources.grid[0]) * double(resources.grid[1]) *
             double(resources.grid[2]);
  f.threadsPerBlock = double(resources.threads);
  f.warpsPerBlock = std::ceil(f.threadsPerBlock / double(target.warpSize));
  f.registers = double(registers);
  f.sharedBytes = double(resources.sharedBytes);
  f.blocksPerCore = f.runningBlocks =
      double(std::max<int64_t>(occupancy.blocksPerCore, 1));
  f.imbalance = f.pathImbalance = 1;
  f.activeLanes =
      f.threadsPerBlock / (f.warpsPerBlock * double(target.warpSize));
  f.iterations = std::max(outline.roundTrips, 1.);

  double warps = f.blocks * f.warpsPerBlock;
  double indexing = setupInstructions + outline.indexInstructions +
                    addressInstructions * outline.globalAccesses;
  double instructions = outline.instructions + indexing +
                        outline.globalAccesses + outline.sharedAccesses +
                        outline.shuffles + outline.barriers;
  f.codeSize = std::min(instructions / f.iterations, maxCodeSize);
  f.instructions = warps * instructions;
  f.fp32Instructions = warps * outline.instructions;
  f.integerInstructions = f.indexInstructions = warps * indexing;
  f.shuffles = warps * outline.shuffles;
  f.barriers = warps * outline.barriers;
  f.branches = warps * f.iterations;
  f.sharedAccesses = warps * outline.sharedAccesses;
  f.sharedWords = warps * outline.sharedBytes / wordBytes;
  // Lanes are taken to share their wide reads in pairs.
  f.sharedPasses = std::max(f.sharedAccesses, f.sharedWords / 2);

  // Accesses are taken to divide into loads and stores as the bytes do.
  double bytes = f.blocks * outline.blockBytes;
  double stored = f.blocks * outline.storedBytes, loaded = bytes - stored;
  f.globalStores = warps * outline.globalAccesses * stored / (bytes + 1);
  f.globalLoads = warps * outline.globalAccesses - f.globalStores;
  f.l1LoadSectors = f.l2LoadSectors = loaded / double(target.sectorBytes);
  f.l2LoadRequests = loaded / double(target.lineBytes);
  f.l2StoreSectors = stored / double(target.sectorBytes);
  f.l2StoreRequests = stored / double(target.lineBytes);
  f.globalPasses = std::max(f.globalLoads + f.globalStores,
                            f.l2LoadRequests + f.l2StoreRequests);
  f.l1Load =
      f.blocksPerCore * outline.blockBytes / double(target.l1BytesPerCore);
  f.footprintBytes = outline.footprintBytes;
  f.dramWriteBytes = std::min(stored, f.footprintBytes);
  f.dramReadBytes = f.footprintBytes - f.dramWriteBytes;
  f.dramReadPages = f.dramReadBytes / pageBytes;
  f.dramWritePages = f.dramWriteBytes / pageBytes;

  f.pathBusyCycles = instructions;
  f.pathSharedTrips = outline.shuffles + outline.barriers;
  f.pathL1Trips = f.pathL2Trips = f.pathDramTrips = outline.roundTrips;
  f.pathBarriers = outline.barriers;
  return f;
}
