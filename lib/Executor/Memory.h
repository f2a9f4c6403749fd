//===- Memory.h - Buffers, and who has accessed them ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Races are found with stamps. Blocks run one after another, and a block runs
// from barrier to barrier in phases. Each thread gets a new stamp in each
// phase, higher than all before it, so that a stamp alone tells how an earlier
// access relates to the running thread:
//
//   earlier launches | other blocks | earlier phases | this phase
//   ordered          | racing       | ordered        | racing
//
// Whether two accesses race so does not depend on the order in which threads
// happen to run here.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_EXECUTOR_MEMORY_H
#define TILECAST_LIB_EXECUTOR_MEMORY_H

#include "mlir/IR/Operation.h"

#include <memory>
#include <vector>

namespace tilecast::exec {

enum class Space : uint8_t { Global, Shared, Private };
enum class AccessKind : uint8_t { Read, Write, Atomic };

/// The alignment of what GPU drivers allocate.
inline constexpr unsigned driverAlignment = 256;

/// An access that a later one may race with.
struct Trace {
  /// Odd if several threads that are not ordered made such an access.
  uint32_t stamp = 0;
  /// An index into `Program::accesses`.
  uint32_t access = 0;
};

struct Buffer {
  char *data = nullptr;
  uint64_t size = 0;
  Space space = Space::Global;
  bool isFreed = false;
  bool isConstant = false;
  /// What the IR guarantees of the first byte's address.
  uint64_t alignment = 1;
  /// For each cell of `1 << cellShift` bytes, a trace of each `AccessKind`.
  /// Cells are as wide as the narrowest access so far.
  std::vector<std::array<Trace, 3>> cells;
  unsigned cellShift = 0;
  std::shared_ptr<std::vector<char>> storage;
};

/// Why an access is not allowed.
struct Hazard {
  enum Cause : uint8_t { Unwritten, SameBlock, OtherBlock } cause;
  /// For a race: the earlier access and, in the same block, its thread.
  AccessKind kind = AccessKind::Read;
  uint32_t access = 0;
  std::optional<unsigned> thread;
};

class Memory {
public:
  explicit Memory(uint64_t maxBytes) : freeBytes(maxBytes) {}

  /// The id of a buffer that has no bytes.
  static constexpr unsigned null = 0;

  Buffer &operator[](uint64_t id) { return buffers[id]; }

  /// Adds a buffer that the caller owns.
  unsigned adopt(std::shared_ptr<std::vector<char>> storage, Space space);
  /// Adds a buffer of all one bits, which is a NaN in the usual floating types.
  /// Returns nothing if the limit does not allow it.
  std::optional<unsigned> allocate(uint64_t bytes, Space space,
                                   uint64_t alignment);
  void free(unsigned id);
  /// Frees a buffer that nothing refers to any more, so that its id is reused.
  void recycle(unsigned id);

  /// These return false if the launch has run out of stamps.
  bool beginBlock(unsigned numThreads);
  bool beginPhase();
  void switchTo(unsigned thread) { stamp = phaseStamp + 2 * thread; }
  void endLaunch();

  /// Notes an access of the running thread to `count` scalars of `1 << shift`
  /// bytes each, from the byte `offset` on.
  std::optional<Hazard> track(Buffer &buffer, uint64_t offset, unsigned shift,
                              unsigned count, AccessKind kind, uint32_t access);

private:
  std::vector<Buffer> buffers{1};
  std::vector<unsigned> unusedIds;
  std::vector<unsigned> trackedIds;
  uint64_t numCells = 0;
  uint64_t freeBytes;

  uint32_t stamp = 0;
  /// The first stamps of the running launch, block and phase, and the next free
  /// one.
  uint32_t launchStamp = 2;
  uint32_t blockStamp = 0;
  uint32_t phaseStamp = 0;
  uint64_t nextStamp = 2;
  unsigned blockThreads = 0;
};

} // namespace tilecast::exec

#endif // TILECAST_LIB_EXECUTOR_MEMORY_H
