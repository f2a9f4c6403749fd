//===- KernelRanking.h - Ranking a caller's own kernels -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For a code generator that has several kernels for one problem, and wants the
// fastest without running any. examples/RankKernels.cpp shows its use.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_KERNELRANKING_H
#define TILECAST_SELECTION_KERNELRANKING_H

#include "mlir/IR/Operation.h"
#include "tilecast/Model/Model.h"

namespace tilecast {

/// What all candidates are asked to compute.
struct KernelProblem {
  /// The arguments of each launch that has none of its own. Those of a
  /// `gpu.launch` are the arguments of the function around it.
  std::vector<cost::Argument> arguments;
};

struct KernelLaunch {
  /// A `gpu.launch`, or a function that is a kernel.
  mlir::Operation *kernel = nullptr;
  /// It need not give the sizes that the IR decides.
  cost::Launch launch;
};

/// One way to compute the problem.
struct KernelCandidate {
  std::string name;
  /// They run one after the other.
  llvm::SmallVector<KernelLaunch, 1> launches;
};

struct KernelRanking {
  struct Ranked {
    /// Into the caller's candidates.
    size_t index = 0;
    /// Of all its launches.
    double timeUs = 0;
    /// The breakdown of each.
    std::vector<Prediction> launches;
    /// The unknowns, such as trip counts that depend on data, whose values the
    /// time assumes. A launch's `bindings` can give them.
    std::vector<std::string> assumed;
  };
  struct Rejected {
    size_t index = 0;
    std::string reason;
  };

  /// Never empty. Fastest first; ties go to the lesser name, then index.
  std::vector<Ranked> ranked;
  /// Those that the target cannot launch, that contradict the problem, or whose
  /// time depends on a size that is not given; in the caller's order.
  std::vector<Rejected> rejected;
};

/// Fails, with each candidate's reason, if all are rejected. It changes no IR
/// and emits no diagnostic. The kernels' context needs the models of
/// `registerCostExternalModels`.
llvm::Expected<KernelRanking>
rankKernels(const KernelProblem &problem,
            llvm::ArrayRef<KernelCandidate> candidates, const TimeModel &model);

} // namespace tilecast

#endif // TILECAST_SELECTION_KERNELRANKING_H
