//===- KernelRanking.cpp - Ranking a caller's own kernels -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/KernelRanking.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Support/Error.h"
#include "llvm/Support/Threading.h"

using namespace llvm;
using namespace tilecast;

namespace {
/// Candidates that differ only in their launches share an analysis.
class Ranker {
public:
  Ranker(const KernelProblem &problem, const TimeModel &model)
      : problem(problem), model(model) {}

  Error addLaunch(const KernelLaunch &launch, KernelRanking::Ranked &ranked);

private:
  struct Analysed {
    cost::Kernel tree;
    CompiledKernel compiled;
  };
  Expected<const Analysed &> analyse(mlir::Operation *kernel);

  const KernelProblem &problem;
  const TimeModel &model;
  DenseMap<mlir::Operation *, std::unique_ptr<Analysed>> kernels;
};
} // namespace

Expected<const Ranker::Analysed &> Ranker::analyse(mlir::Operation *kernel) {
  if (!kernel)
    return makeError("its kernel is null");
  std::unique_ptr<Analysed> &analysed = kernels[kernel];
  if (analysed)
    return *analysed;
  SmallVector<KernelRef> found = findKernels(kernel);
  if (found.empty() || found.front().op != kernel)
    return makeError("'{0}' is neither a 'gpu.launch' nor a kernel function",
                     kernel->getName().getStringRef());

  // The caller's other threads keep their diagnostics.
  std::string reason;
  mlir::ScopedDiagnosticHandler handler(
      kernel->getContext(),
      [&, thread = get_threadid()](mlir::Diagnostic &diagnostic) {
        if (get_threadid() != thread)
          return failure();
        reason = diagnostic.str();
        return success();
      });
  FailureOr<KernelCost> cost = computeKernelCost(found.front());
  if (failed(cost))
    return createStringError(reason);
  CompiledKernel compiled(cost->tree, model.getTarget());
  analysed =
      std::make_unique<Analysed>(Analysed{std::move(cost->tree), compiled});
  return *analysed;
}

Error Ranker::addLaunch(const KernelLaunch &given,
                        KernelRanking::Ranked &ranked) {
  Expected<const Analysed &> kernel = analyse(given.kernel);
  if (!kernel)
    return kernel.takeError();
  cost::Launch launch = given.launch;
  if (launch.arguments.empty())
    launch.arguments = problem.arguments;
  Expected<cost::Binding> binding =
      bindLaunch(kernel->tree, launch, model.getTarget());
  if (!binding)
    return binding.takeError();
  Prediction prediction = model.explain(kernel->compiled, *binding, launch);
  if (!prediction.isOk())
    return createStringError(prediction.reason);
  ranked.timeUs += prediction.timeUs;
  ranked.launches.push_back(std::move(prediction));
  for (StringRef name : binding->assumed.keys())
    ranked.assumed.push_back(name.str());
  sort(ranked.assumed);
  ranked.assumed.erase(unique(ranked.assumed), ranked.assumed.end());
  return Error::success();
}

Expected<KernelRanking>
tilecast::rankKernels(const KernelProblem &problem,
                      ArrayRef<KernelCandidate> candidates,
                      const TimeModel &model) {
  if (candidates.empty())
    return makeError("there is no candidate");
  Ranker ranker(problem, model);
  auto predict = [&](ArrayRef<KernelLaunch> launches,
                     KernelRanking::Ranked &ranked) -> Error {
    if (launches.empty())
      return makeError("it has no launch");
    for (const KernelLaunch &launch : launches)
      if (Error error = ranker.addLaunch(launch, ranked))
        return error;
    return Error::success();
  };
  KernelRanking ranking;
  for (auto [index, candidate] : enumerate(candidates)) {
    KernelRanking::Ranked ranked{index};
    if (Error error = predict(candidate.launches, ranked))
      ranking.rejected.push_back({index, toString(std::move(error))});
    else
      ranking.ranked.push_back(std::move(ranked));
  }

  if (ranking.ranked.empty()) {
    std::string reasons;
    for (const auto &[index, reason] : ranking.rejected)
      reasons += "\n  " + candidates[index].name + ": " + reason;
    return makeError("no candidate can run on {0}:{1}", model.getTarget().name,
                     reasons);
  }
  auto getKey = [&](const KernelRanking::Ranked &ranked) {
    return std::tie(ranked.timeUs, candidates[ranked.index].name, ranked.index);
  };
  sort(ranking.ranked,
       [&](const auto &a, const auto &b) { return getKey(a) < getKey(b); });
  return ranking;
}
