//===- Ranking.cpp - Orders a problem's configurations --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/Ranking.h"

#include "tilecast/Support/Error.h"

using namespace llvm;
using namespace tilecast;

Prediction tilecast::predict(const plan::Plan &plan, const Problem &problem,
                             const TimeModel &model) {
  cost::Binding binding;
  for (const Problem::Parameter &parameter : problem.parameters)
    binding.given[parameter.symbol.getName()] = parameter.typical;
  cost::Launch launch;
  launch.dynamicSharedBytes = plan.sharedBytes;
  return model.predict(plan::computeCostTree(plan), binding, launch);
}

static Expected<Candidate> costInFull(const Problem &problem,
                                      const Generator &generator,
                                      const Config &config,
                                      const TimeModel &model) {
  Expected<Outlines> outlines = generator.check(config);
  if (!outlines)
    return outlines.takeError();
  Candidate candidate{config};
  for (const Outline &outline : *outlines)
    candidate.launches.push_back(outline.resources);
  for (const plan::Plan &plan : generator.plan(config).launches) {
    Prediction prediction = predict(plan, problem, model);
    if (!prediction.isOk())
      return createStringError(prediction.reason);
    candidate.timeUs += prediction.timeUs;
    candidate.predictions.push_back(std::move(prediction));
  }
  return candidate;
}

Expected<Ranking> tilecast::rankConfigs(const Problem &problem,
                                        const Generator &generator,
                                        ArrayRef<Config> configs,
                                        const TimeModel &model,
                                        const RankingOptions &options) {
  Ranking ranking;
  for (const Config &config : configs) {
    if (Expected<Candidate> candidate =
            costInFull(problem, generator, config, model))
      ranking.best.push_back(std::move(*candidate));
    else
      ranking.rejected.push_back(
          {config, Rejection::Cause::Illegal, toString(candidate.takeError())});
  }
  ranking.numLegal = ranking.best.size();
  if (configs.empty())
    return makeError("there is no candidate");
  if (ranking.numLegal == 0)
    return makeError("no tile fits {0}: with <{1}>, {2}",
                     model.getTarget().name, ranking.rejected.back().config,
                     ranking.rejected.back().reason);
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
