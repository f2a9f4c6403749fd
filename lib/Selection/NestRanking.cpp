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

#include "DetachedRanking.h"
#include "tilecast/Dialect/ConfigAttrs.h"

#include <set>

using namespace mlir;
using namespace tilecast;
using llvm::Expected;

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
  if (seen.insert(config).second)
    addCandidate(ranking, config, cost(config));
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
  loadDetachedDialects(op->getContext());

  NestRanker ranker(*nest, model);
  auto addAllowed = [&](std::vector<Config> configs) {
    constrain(configs, op, options, ranker.ranking);
    for (const Config &config : configs)
      ranker.add(config);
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
  return makeDecision(op, rankNest(op, matcher, model, options));
}
