//===- Ranking.cpp - Ranking a problem's configurations -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/Ranking.h"

#include "tilecast/Support/Error.h"

using namespace llvm;
using namespace tilecast;

Prediction tilecast::predict(const MatmulSchedule &schedule,
                             const TimeModel &model) {
  // A plan's sizes are constants, so there is nothing to bind.
  cost::Launch launch;
  launch.dynamicSharedBytes = schedule.resources.sharedBytes;
  return model.predict(plan::computeCostTree(planMatmul(schedule)),
                       cost::Binding(), launch);
}

/// A time that the kernel cannot beat: that of its busiest core, were it only
/// to multiply, or only to move tiles through shared memory, at nominal rates.
static double computeLowerBoundUs(const MatmulSchedule &schedule,
                                  const Target &target) {
  auto [blockM, blockN, blockK] = schedule.block;
  auto [threadM, threadN, threadK] = schedule.thread;
  int64_t multiplies = blockM * blockN;
  // At best, two lanes share each read.
  int64_t reads = multiplies / (threadM * threadN) * (threadM + threadN) / 2;
  int64_t bytes = (reads + blockM + blockN) * plan::elementBytes;
  double cyclesPerK =
      std::max(static_cast<double>(multiplies) / target.fp32Lanes,
               static_cast<double>(bytes) / target.l1BytesPerCycle);
  int64_t blocksPerCore =
      divideCeilSigned(product_of(schedule.resources.grid), target.numCores);
  int64_t depth = schedule.getNumTiles(MatmulProblem::K) * blockK;
  return cyclesPerK * static_cast<double>(depth) *
         static_cast<double>(blocksPerCore) / (target.clockGHz * 1e3);
}

static bool isBetter(const Candidate &a, const Candidate &b) {
  return std::tie(a.timeUs, a.config) < std::tie(b.timeUs, b.config);
}

Expected<Ranking> tilecast::rankConfigs(const MatmulProblem &problem,
                                        ArrayRef<Config> configs,
                                        const TimeModel &model, size_t count) {
  struct Legal {
    double boundUs;
    const Config *config;
    MatmulSchedule schedule;
  };
  std::vector<Legal> legal;
  std::string rejection = "there is no candidate";
  auto reject = [&](const Config &config, StringRef reason) {
    rejection.clear();
    raw_string_ostream(rejection) << "with <" << config << ">, " << reason;
  };
  const Target &target = model.getTarget();
  for (const Config &config : configs) {
    Expected<MatmulSchedule> schedule = scheduleMatmul(problem, config, target);
    if (schedule)
      legal.push_back(
          {computeLowerBoundUs(*schedule, target), &config, *schedule});
    else
      reject(config, toString(schedule.takeError()));
  }
  llvm::sort(legal, [](const Legal &a, const Legal &b) {
    return std::tie(a.boundUs, *a.config) < std::tie(b.boundUs, *b.config);
  });

  Ranking ranking{{}, legal.size()};
  std::vector<Candidate> &best = ranking.best;
  for (const auto &[boundUs, config, schedule] : legal) {
    if (!best.empty() && best.size() == count && boundUs > best.back().timeUs)
      break;
    Prediction prediction = predict(schedule, model);
    if (!prediction.isOk()) {
      reject(*config, prediction.reason);
      --ranking.numLegal;
      continue;
    }
    // Holding the model to the bound makes sure that pruning changes nothing.
    Candidate candidate{*config, schedule.resources,
                        std::max(prediction.timeUs, boundUs)};
    best.insert(llvm::upper_bound(best, candidate, isBetter), candidate);
    if (best.size() > count)
      best.pop_back();
  }
  if (ranking.numLegal == 0)
    return makeError("no tile fits {0}: {1}", target.name, rejection);
  return ranking;
}
