//===- Selection.h - Chooses tiles for a program --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_SELECTION_H
#define TILECAST_SELECTION_SELECTION_H

#include "mlir/IR/Operation.h"
#include "tilecast/Search/Constraints.h"
#include "tilecast/Search/TuningLog.h"
#include "tilecast/Selection/Ranking.h"

namespace tilecast {

/// What will make the kernels that tiles are chosen for.
enum class GeneratorKind : uint8_t {
  Tilecast,      ///< "tilecast": `tilecast-apply-tiles`.
  ParallelLoops, ///< "parallel-loops": upstream's pipeline.
};

llvm::Expected<GeneratorKind> parseGeneratorKind(llvm::StringRef name);

struct SelectionOptions : RankingOptions {
  Constraints constraints;
  /// Whether elementwise ops may run in the kernels of their neighbours.
  bool fuse = true;
  GeneratorKind generator = GeneratorKind::Tilecast;
  /// Which run-time sizes are treated alike. Their minimum and maximum are also
  /// the range that those are expected in.
  Buckets buckets;
  /// The most kernels for an op with run-time sizes; positive.
  size_t maxVariants = 8;
  /// If set, its winners are preferred to the model's picks.
  std::shared_ptr<const TuningLog> tuningLog;
};

/// Whether some ops join a kernel.
struct FusionDecision {
  llvm::SmallVector<mlir::Operation *, 4> ops;
  bool isFused = false;
  /// Why they cannot. If empty, the two times decided.
  std::string obstacle;
  /// The time of the kernel with them; and without them, plus their own.
  double fusedUs = 0;
  double apartUs = 0;
};

/// What was decided for one op.
struct Decision {
  mlir::Operation *op = nullptr;
  /// The op in whose kernel this one runs, if not in its own. `ranking` is then
  /// that op's.
  mlir::Operation *fusedInto = nullptr;
  /// The other ops that its own kernel stands in for, in order. A fill that no
  /// op needs any more has no decision of its own.
  llvm::SmallVector<mlir::Operation *, 1> fused;
  /// In the order that they were made.
  llvm::SmallVector<FusionDecision, 0> fusions;
  /// Whether the op came with a configuration, which is then the only one.
  bool isGiven = false;
  /// What its `tilecast.config` is to be.
  Config config;
  /// Empty if the op is declined.
  Ranking ranking;
  /// Why it is.
  std::string reason;

  bool isSelected() const { return !ranking.best.empty(); }
};

/// Decides on each linalg op and outermost loop nest in the host code under
/// `root`, in program order. It changes no IR. Fails, with an error on the op,
/// if a given configuration is not legal.
mlir::FailureOr<std::vector<Decision>>
selectTiles(mlir::Operation *root, const TimeModel &model,
            const SelectionOptions &options = {});

} // namespace tilecast

#endif // TILECAST_SELECTION_SELECTION_H
