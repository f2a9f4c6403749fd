//===- CostedPlan.h - A plan, ready for predictions -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_COSTEDPLAN_H
#define TILECAST_SELECTION_COSTEDPLAN_H

#include "tilecast/Codegen/Plan.h"
#include "tilecast/Model/Model.h"

namespace tilecast {

/// The launch that a plan is emitted as, as a model sees it. The model must
/// outlive it.
class CostedPlan {
public:
  CostedPlan(const plan::Plan &plan, const TimeModel &model)
      : model(model), kernel(plan::computeCostTree(plan), model.getTarget()),
        sharedBytes(plan.sharedBytes) {}

  /// With the typical values of the parameters of `problem`, which may differ
  /// from the planned one in those alone.
  Prediction predict(const Problem &problem) const {
    cost::Binding binding;
    for (const Problem::Parameter &parameter : problem.parameters)
      binding.given[parameter.symbol.getName()] = parameter.typical;
    cost::Launch launch;
    launch.dynamicSharedBytes = sharedBytes;
    return model.predict(kernel, binding, launch);
  }

private:
  const TimeModel &model;
  CompiledKernel kernel;
  int64_t sharedBytes;
};

} // namespace tilecast

#endif // TILECAST_SELECTION_COSTEDPLAN_H
