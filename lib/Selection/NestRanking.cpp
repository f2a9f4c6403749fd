//===- NestRanking.cpp - Ranks the configurations of loop nests -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A nest's body is arbitrary IR, so each candidate launch is built on the side
// and analysed like any other kernel.
//
//===----------------------------------------------------------------------===//

#include "NestRanking.h"

#include "GroupRanker.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Dialect/ConfigAttrs.h"
#include "tilecast/Support/Error.h"

#include <set>

using namespace mlir;
using namespace tilecast;
using llvm::Expected;

/// For an integer that the host loads, or computes in a way that is not
/// followed.
static constexpr int64_t typicalHostValue = 64;

Prediction tilecast::predict(const DetachedLaunch &detached,
                             const std::array<int64_t, 3> &grid,
                             const TimeModel &model) {
  Prediction unbound{PredictionStatus::Unbound, "its cost cannot be analysed"};
  FailureOr<KernelCost> analysed =
      computeKernelCost(findKernels(detached.function.get()).front());
  if (failed(analysed))
    return unbound;
  cost::Launch launch;
  launch.arguments = detached.arguments;
  launch.dynamicSharedBytes = 0;
  using Source = cost::Parameter::Source;
  for (const cost::Parameter &parameter : analysed->tree.parameters) {
    if (parameter.source == Source::Grid)
      launch.grid[parameter.position] = grid[parameter.position];
    if (parameter.source == Source::Host)
      launch.bindings[parameter.symbol.getName().str()] =
          std::min(typicalHostValue,
                   parameter.symbol.getRange().max.value_or(INT64_MAX));
  }
  Expected<cost::Binding> binding =
      bindLaunch(analysed->tree, launch, model.getTarget());
  if (binding)
    return model.predict(analysed->tree, *binding, launch);
  unbound.reason = toString(binding.takeError());
  return unbound;
}

Expected<Ranking> tilecast::finishRanking(Ranking ranking, const Target &target,
                                          const RankingOptions &options) {
  ranking.numLegal = ranking.best.size();
  if (ranking.best.empty()) {
    for (const Rejection &rejection : ranking.rejected)
      if (rejection.cause == Rejection::Cause::Illegal)
        return makeError("no tile fits {0}: with <{1}>, {2}", target.name,
                         rejection.config, rejection.reason);
    return makeError("the constraints leave no candidate");
  }
  llvm::sort(ranking.best, [](const Candidate &a, const Candidate &b) {
    return std::tie(a.timeUs, a.config) < std::tie(b.timeUs, b.config);
  });
  for (; ranking.best.size() > options.count; ranking.best.pop_back())
    ranking.rejected.push_back(
        {ranking.best.back().config, Rejection::Cause::Slower});
  if (!options.explain)
    ranking.rejected.clear();
  return ranking;
}

namespace {
class NestRanker {
public:
  NestRanker(const Nest &nest, const TimeModel &model)
      : nest(nest), model(model), predictions(nest.getNumLaunches()) {}

  void add(const Config &config);
  /// The fastest sizes so far of each launch. There must be a candidate.
  Config mixFastest() const;

  Ranking ranking;

private:
  Expected<Candidate> cost(const Config &config);

  const Nest &nest;
  const TimeModel &model;
  std::set<Config> seen;
  /// For each launch, by its own sizes.
  std::vector<std::map<Config, Prediction>> predictions;
};
} // namespace

Expected<Candidate> NestRanker::cost(const Config &config) {
  const Target &target = model.getTarget();
  Candidate candidate{config};
  if (llvm::Error error =
          nest.check(config, target).moveInto(candidate.launches))
    return error;
  for (auto [launch, resources] : llvm::enumerate(candidate.launches)) {
    auto [first, count] = nest.getPositions(launch);
    Config own;
    own.block.assign(ArrayRef(config.block).slice(first, count));
    if (!config.thread.empty())
      own.thread.assign(ArrayRef(config.thread).slice(first, count));
    auto [entry, isNew] = predictions[launch].try_emplace(own);
    Prediction &prediction = entry->second;
    if (isNew)
      prediction =
          predict(nest.detach(launch, config, target), resources.grid, model);
    if (!prediction.isOk())
      return llvm::createStringError(prediction.reason);
    candidate.timeUs += prediction.timeUs * nest.getRepeats(launch);
    candidate.predictions.push_back(prediction);
  }
  return candidate;
}

void NestRanker::add(const Config &config) {
  if (!seen.insert(config).second)
    return;
  if (Expected<Candidate> candidate = cost(config))
    ranking.best.push_back(std::move(*candidate));
  else
    ranking.rejected.push_back(
        {config, Rejection::Cause::Illegal, toString(candidate.takeError())});
}

Config NestRanker::mixFastest() const {
  Config mixed = ranking.best.front().config;
  for (unsigned launch = 0; launch < nest.getNumLaunches(); ++launch) {
    const Candidate &fastest = *llvm::min_element(
        ranking.best, [&](const Candidate &a, const Candidate &b) {
          return std::tie(a.predictions[launch].timeUs, a.config) <
                 std::tie(b.predictions[launch].timeUs, b.config);
        });
    auto [first, count] = nest.getPositions(launch);
    for (unsigned i = first; i < first + count; ++i) {
      mixed.block[i] = fastest.config.block[i];
      mixed.thread[i] = fastest.config.thread[i];
    }
  }
  return mixed;
}

static Expected<Ranking> rankNest(Operation *op, NestMatcher &matcher,
                                  const TimeModel &model,
                                  const SelectionOptions &options) {
  Expected<Nest> nest = matcher.match(op);
  if (!nest)
    return nest.takeError();
  DialectRegistry registry;
  Nest::getDependentDialects(registry);
  for (StringRef name : registry.getDialectNames())
    registry.getDialectAllocator(name)(op->getContext());

  NestRanker ranker(*nest, model);
  auto addAllowed = [&](std::vector<Config> configs) {
    std::vector<DroppedConfig> dropped;
    getConstraints(options, op, configs.front().block.size())
        .apply(configs, &dropped);
    for (const Config &config : configs)
      ranker.add(config);
    for (DroppedConfig &config : dropped)
      ranker.ranking.rejected.push_back({std::move(config.config),
                                         Rejection::Cause::Excluded,
                                         std::move(config.reason)});
  };
  if (auto given = op->getAttrOfType<ConfigAttr>(configAttrName)) {
    ranker.add(given.getValue());
  } else {
    addAllowed(nest->enumerate(model.getTarget()));
    if (nest->getNumLaunches() > 1 && !ranker.ranking.best.empty())
      addAllowed({ranker.mixFastest()});
  }
  return finishRanking(std::move(ranker.ranking), model.getTarget(), options);
}

Decision tilecast::decideOnNest(Operation *op, NestMatcher &matcher,
                                const TimeModel &model,
                                const SelectionOptions &options) {
  Decision decision{op};
  decision.isGiven = op->hasAttr(configAttrName);
  if (llvm::Error error =
          rankNest(op, matcher, model, options).moveInto(decision.ranking))
    decision.reason = toString(std::move(error));
  else
    decision.config = decision.ranking.best.front().config;
  return decision;
}
