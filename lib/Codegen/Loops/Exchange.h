//===- Exchange.h - Combines the threads' parts of a reduction ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_EXCHANGE_H
#define TILECAST_LIB_CODEGEN_LOOPS_EXCHANGE_H

#include "ThreadTile.h"

namespace tilecast::loops {

/// Threads combine by shuffles as far as their places in the warp allow, and
/// then through shared memory. The order is fixed by the schedule.
class Exchange {
public:
  Exchange(plan::Builder &builder, const Space &space, const Schedule &schedule,
           const ThreadTile &tile);

  /// Replaces `values`, a thread's parts of each of `reductions` in turn, with
  /// the block's. Every thread of the block must run this. If `isForLeader`,
  /// only the leader gets the results.
  void combine(llvm::ArrayRef<NodeId> reductions, plan::Values &values,
               bool isForLeader);

private:
  /// Among the first `count` threads of each group.
  void shuffle(llvm::ArrayRef<NodeId> reductions, plan::Values &values,
               int64_t count);
  plan::ValueId apply(NodeId reduction, plan::ValueId a, plan::ValueId b);

  plan::Builder &builder;
  const Space &space;
  const Schedule &schedule;
  plan::Bound isLeader;
  /// The masks that lead to the others in a thread's group.
  llvm::SmallVector<unsigned> masks;
  /// A thread's number in its group, that of its group, and that of its points
  /// of the parallel loops.
  Expr member, group, column;
  int64_t sharedBytes = 0;
};

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_EXCHANGE_H
