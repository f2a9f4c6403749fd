//===- Measured.cpp - Lets measurements overrule the model ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Measured.h"

#include "tilecast/Selection/TuningKey.h"

using namespace llvm;
using namespace tilecast;

Measurements::Measurements(const Problem &problem, const Target &target,
                           const SelectionOptions &options)
    : problem(problem), options(options) {
  if (!options.tuningLog)
    return;
  key = computeTuningKey(problem, target);
  entries = options.tuningLog->lookup(key, options.buckets);
}

bool Measurements::isWrong(const Config &config) const {
  return any_of(entries, [&](const TuningEntry *entry) {
    return entry->isWrong() && entry->config == config;
  });
}

void Measurements::dropWrong(std::vector<Config> &configs,
                             std::vector<DroppedConfig> *dropped) const {
  auto isDropped = [&](const Config &config) { return isWrong(config); };
  if (entries.empty() || all_of(configs, isDropped))
    return;
  if (dropped)
    for (const Config &config : make_filter_range(configs, isDropped))
      dropped->push_back({config, "the tuning log says that it is wrong"});
  erase_if(configs, isDropped);
}

static bool isAllowed(const Config &config, const Constraints &constraints) {
  std::vector<Config> allowed = {config};
  constraints.apply(allowed);
  return is_contained(allowed, config);
}

static void putFirst(Candidate winner, Ranking &ranking,
                     const RankingOptions &options) {
  std::vector<Candidate> &best = ranking.best;
  auto isWinner = [&](const auto &other) {
    return other.config == winner.config;
  };
  erase_if(best, isWinner);
  erase_if(ranking.rejected, isWinner);
  best.insert(best.begin(), std::move(winner));
  if (best.size() <= std::max<size_t>(options.count, 1))
    return;
  if (options.explain)
    ranking.rejected.push_back({best.back().config, Rejection::Cause::Slower,
                                "the tuning log has a measured winner"});
  best.pop_back();
}

void Measurements::preferWinner(Ranking &ranking, const Generator &generator,
                                const Constraints &constraints,
                                const TimeModel &model) const {
  std::vector<Candidate> &best = ranking.best;
  for (const TuningEntry *entry : entries) {
    const Config &config = entry->config;
    if (!entry->timeUs || isWrong(config) || !isAllowed(config, constraints))
      continue;
    std::optional<Ranking> legal =
        expectedToOptional(rankConfigs(problem, generator, config, model));
    if (!legal)
      continue;

    // Times at other sizes are not comparable.
    auto getTimeUs = [&](const Config &other) -> std::optional<double> {
      for (const TuningEntry *each : entries)
        if (each->config == other && each->key.sizes == entry->key.sizes)
          return each->timeUs;
      return std::nullopt;
    };
    double pickUs = best.front().timeUs;
    std::optional<double> pickMeasuredUs = getTimeUs(best.front().config);
    putFirst(std::move(legal->best.front()), ranking, options);
    for (Candidate &candidate : best)
      if (std::optional<double> timeUs = getTimeUs(candidate.config))
        candidate.measured = {*timeUs, entry->key.sizes,
                              entry->key.sizes == key.sizes, pickUs,
                              pickMeasuredUs.value_or(*timeUs) / *timeUs};
    return;
  }
}
