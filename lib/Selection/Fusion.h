//===- Fusion.h - Decides which ops share a kernel ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_SELECTION_FUSION_H
#define TILECAST_LIB_SELECTION_FUSION_H

#include "GroupRanker.h"

namespace tilecast {

/// One kernel while it grows.
struct FusedGroup : RankedGroup {
  llvm::SmallVector<FusionDecision, 0> decisions;
};

/// Adds elementwise ops to kernels, where the model says that it pays.
class Fuser {
public:
  /// `taken` holds the ops that have a kernel, and gets those that are added.
  Fuser(GroupRanker &ranker, llvm::DenseSet<mlir::Operation *> &taken)
      : ranker(ranker), taken(taken) {}

  /// Offers `kernel` all that follows from its results, at once.
  void fuseConsumers(FusedGroup &kernel);
  /// Offers it, at once, the producers that it would evaluate once for each
  /// element; then, one by one, those whose work it would repeat.
  void fuseProducers(FusedGroup &kernel);

private:
  using Ops = llvm::SmallVector<mlir::Operation *>;

  bool isFree(mlir::Operation *op, const FusedGroup &kernel) const;
  /// Appends `op` to `added` if `kernel` can take them all.
  bool addIfLegal(mlir::Operation *op, Ops &added, FusedGroup &kernel);
  /// The last free op before `limit` that produces an operand of `users`.
  mlir::Operation *findProducer(llvm::ArrayRef<mlir::Operation *> users,
                                mlir::Operation *limit,
                                const FusedGroup &kernel) const;
  void addProducers(Ops users, double leastSize, Ops &added,
                    FusedGroup &kernel);
  double computeTimeApartUs(llvm::ArrayRef<mlir::Operation *> ops);
  void fuseIfFaster(const Ops &added, FusedGroup &kernel);

  GroupRanker &ranker;
  llvm::DenseSet<mlir::Operation *> &taken;
};

} // namespace tilecast

#endif // TILECAST_LIB_SELECTION_FUSION_H
