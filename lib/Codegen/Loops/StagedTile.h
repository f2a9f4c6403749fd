//===- StagedTile.h - A transposed read in shared memory ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_STAGEDTILE_H
#define TILECAST_LIB_CODEGEN_LOOPS_STAGEDTILE_H

#include "ThreadTile.h"

namespace tilecast::loops {

/// The block copies its tile of a read with the threads along the read's own
/// fastest axis. After a barrier, each thread finds its points there.
class StagedTile {
public:
  StagedTile(plan::Builder &builder, const Space &space,
             const Schedule &schedule, const Staging &staging,
             const ThreadTile &tile);

  /// Loads the thread's share of the tile.
  void fetch();
  /// Stores that in shared memory.
  void stash();
  plan::Address getAddress(const Coordinates &coordinates) const;

private:
  /// `offsets` are from the origin of the block's tile.
  plan::Address locate(llvm::ArrayRef<Expr> offsets) const;

  struct Chunk {
    plan::ValueId value = 0;
    plan::Address destination;
    /// False for the threads that are left over.
    plan::Bound exists;
  };

  plan::Builder &builder;
  const Space &space;
  const Schedule &schedule;
  const Staging &staging;
  const ThreadTile &tile;
  const Access &read;
  unsigned buffer;
  llvm::SmallVector<Chunk, 0> chunks;
};

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_STAGEDTILE_H
