//===- LoopsGenerator.cpp - The kernel for any problem --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Generators.h"
#include "Candidates.h"
#include "Planner.h"
#include "SecondPass.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;

namespace {
class LoopsGenerator final : public Generator {
public:
  LoopsGenerator(const Problem &problem, const Target &target)
      : target(target), space(problem, target) {
    if (space.isSplittable() && !space.reductionAxes.empty())
      secondPass.emplace(*space.problem, target,
                         Loops(reverse(space.parallelAxes)));
  }

  void enumerate(std::vector<Config> &configs) const override {
    enumerateCandidates(space, target, configs);
  }

  Expected<Outlines> check(const Config &config) const override {
    Expected<Schedule> schedule = computeSchedule(space, config, target);
    if (!schedule)
      return schedule.takeError();
    Outlines outlines{computeOutline(space, *schedule, target)};
    if (const SecondPass *second = getSecondPass(*schedule))
      outlines.push_back(second->getOutline(schedule->parts, config.vector));
    return outlines;
  }

  plan::Program plan(const Config &config) const override {
    Schedule schedule = cantFail(computeSchedule(space, config, target));
    const SecondPass *second = getSecondPass(schedule);
    plan::Program program;
    program.launches.push_back(planLaunch(space, schedule, target, second));
    if (second) {
      program.workspaces = second->getWorkspaces(schedule.parts);
      program.launches.push_back(
          second->getPlan(schedule.parts, config.vector));
    }
    return program;
  }

private:
  /// Null if the schedule has one launch.
  const SecondPass *getSecondPass(const Schedule &schedule) const {
    return schedule.parts > 1 && !schedule.usesAtomics && secondPass
               ? &*secondPass
               : nullptr;
  }

  const Target &target;
  Space space;
  std::optional<SecondPass> secondPass;
};
} // namespace

std::unique_ptr<Generator>
tilecast::createLoopsGenerator(const Problem &problem, const Target &target) {
  return std::make_unique<LoopsGenerator>(problem, target);
}
