//===- Tuning.h - Measured search for a program's kernels -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tuning goes in rounds. Each takes what the log holds, proposes some trials
// for each kernel, and packs them into a bundle. The lines that `tilecast-run`
// writes for that bundle are entries of the log. Nothing else is kept between
// rounds.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TUNING_TUNING_H
#define TILECAST_TUNING_TUNING_H

#include "mlir/IR/BuiltinOps.h"
#include "tilecast/Bundle/Bundle.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Search/GuidedSearch.h"
#include "tilecast/Search/TuningLog.h"
#include "tilecast/Selection/Selection.h"

namespace tilecast {

/// One kernel, at one choice of its run-time sizes. It refers to the program's
/// ops, which must stay as they are.
struct TuningTask {
  TileableGroup group;
  TuningKey key;
  /// The legal candidates, the model's pick first.
  std::vector<SearchPoint> points;
};

/// A task for each distinct key among the kernels that selection forms under
/// `root`. An op with dynamic loops is taken at each of `sizes` that has an
/// extent for each of those; if `sizes` is empty, at selection's own samples.
/// What cannot be tuned gets a remark. Fails, with an error, as `selectTiles`
/// does.
mlir::FailureOr<std::vector<TuningTask>>
findTuningTasks(mlir::Operation *root, const TimeModel &model,
                SelectionOptions options, llvm::ArrayRef<Tile> sizes = {});

/// The task's search, with what `log` holds for just its sizes.
GuidedSearch resumeSearch(const TuningTask &task, const TuningLog &log);

/// Adds a case to `bundle` for each of the task's `points`, which runs its ops
/// by themselves and checks their results. The error says why it cannot.
llvm::Error addTrials(const TuningTask &task, llvm::ArrayRef<size_t> points,
                      const Target &target, bundle::Bundle &bundle);

/// The ops that an entry timed.
struct TunedKernel {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  ConfiguredGroup group;
};

/// The error says why the entry is not of a kernel that this generator makes
/// for `target`, with static sizes.
llvm::Expected<TunedKernel> readTunedKernel(const TuningEntry &entry,
                                            const Target &target,
                                            mlir::MLIRContext &context);

} // namespace tilecast

#endif // TILECAST_TUNING_TUNING_H
