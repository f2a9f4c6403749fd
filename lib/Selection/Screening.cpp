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
static constexpr double wordBytes = 4;
static constexpr double pageBytes = 1024;

Features tilecast::estimateFeatures(const Outline &outline,
                                    const Target &target) {
  const Resources &resources = outline.resources;
  int64_t registers = std::min(resources.registers,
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
  double indexing =
      setupInstructions + addressInstructions * outline.globalAccesses;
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

  // An outline does not tell loads from stores.
  double bytes = f.blocks * outline.blockBytes;
  f.globalLoads = warps * outline.globalAccesses;
  f.l1LoadSectors = f.l2LoadSectors = bytes / double(target.sectorBytes);
  f.l2LoadRequests = bytes / double(target.lineBytes);
  f.globalPasses = std::max(f.globalLoads, f.l2LoadRequests);
  f.l1Load =
      f.blocksPerCore * outline.blockBytes / double(target.l1BytesPerCore);
  f.footprintBytes = f.dramReadBytes = outline.footprintBytes;
  f.dramReadPages = outline.footprintBytes / pageBytes;

  f.pathBusyCycles = instructions;
  f.pathSharedTrips = outline.shuffles + outline.barriers;
  f.pathL1Trips = f.pathL2Trips = f.pathDramTrips = outline.roundTrips;
  f.pathBarriers = outline.barriers;
  return f;
}
