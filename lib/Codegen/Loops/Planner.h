//===- Planner.h - The general kernel's program ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_PLANNER_H
#define TILECAST_LIB_CODEGEN_LOOPS_PLANNER_H

#include "Schedule.h"

namespace tilecast::loops {

class SecondPass;

/// Plans one launch. `secondPass` is needed if the schedule splits the
/// reductions without atomics, and is then for `space.problem`.
plan::Plan planLaunch(const Space &space, const Schedule &schedule,
                      const Target &target,
                      const SecondPass *secondPass = nullptr);

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_PLANNER_H
