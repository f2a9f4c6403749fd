//===- Target.h - GPUs as data --------------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A target holds a GPU's limits and nominal rates. "Core" stands for NVIDIA's
// multiprocessor, AMD's compute unit and Intel's Xe-core; "warp" for a warp, a
// wavefront and a sub-group. docs/targets.md describes the JSON form.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TARGET_TARGET_H
#define TILECAST_TARGET_TARGET_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

#include <array>
#include <string>

namespace tilecast {

enum class Vendor : uint8_t { Nvidia, Amd, Intel };

struct Target {
  std::string name;
  std::string description;
  Vendor vendor = Vendor::Nvidia;
  /// The chip as the compiler names it: "sm_90", "gfx942".
  std::string architecture;

  // Limits of a launch.
  int64_t warpSize = 0;
  int64_t maxThreadsPerBlock = 0;
  std::array<int64_t, 3> maxBlockSize{};
  std::array<int64_t, 3> maxGridSize{};
  int64_t maxRegistersPerThread = 0;
  /// Static and dynamic together.
  int64_t maxSharedBytesPerBlock = 0;
  int64_t maxStaticSharedBytes = 0;

  // What the blocks on one core share.
  int64_t maxWarpsPerCore = 0;
  int64_t maxBlocksPerCore = 0;
  /// Each has a scheduler and an equal part of the registers.
  int64_t partitionsPerCore = 0;
  /// In 32-bit registers of one lane.
  int64_t registersPerCore = 0;
  /// A thread's registers are rounded up to a multiple of this.
  int64_t registerGranule = 0;
  int64_t sharedBytesPerCore = 0;
  int64_t sharedGranuleBytes = 0;
  int64_t reservedSharedBytesPerBlock = 0;
  /// With shared memory, if `isL1Unified`.
  int64_t l1BytesPerCore = 0;
  bool isL1Unified = false;

  // Rates of one core, per cycle.
  double fp32Lanes = 0;
  double fp64Lanes = 0;
  double integerLanes = 0;
  double specialLanes = 0;
  /// Dense, with 16-bit inputs; 0 without matrix units.
  double matrixFlopsPerCycle = 0;
  double l1BytesPerCycle = 0;

  // The whole GPU.
  int64_t numCores = 0;
  double clockGHz = 0;
  /// The unit that moves between the caches, and the unit that has a tag.
  int64_t sectorBytes = 0;
  int64_t lineBytes = 0;
  int64_t l2Bytes = 0;
  double l2GBPerSecond = 0;
  double dramGBPerSecond = 0;
};

/// The targets that Tilecast knows by name.
llvm::ArrayRef<Target> getBuiltinTargets();

/// The built-in target of that name, in any letter case, or else the one that
/// the JSON file at that path describes. The error lists the known names.
llvm::Expected<Target> lookupTarget(llvm::StringRef nameOrPath);

/// The built-in target that stands for a chip such as "sm_90a", or null.
const Target *lookupTargetForArchitecture(llvm::StringRef architecture);

llvm::Expected<Target> parseTarget(const llvm::json::Object &object);
llvm::json::Object toJson(const Target &target);

} // namespace tilecast

#endif // TILECAST_TARGET_TARGET_H
