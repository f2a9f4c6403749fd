//===- Models.h - The time model that a command line names ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TOOLS_TILECAST_MODELS_H
#define TILECAST_TOOLS_TILECAST_MODELS_H

#include "Options.h"
#include "tilecast/Dialect/TargetResolution.h"
#include "tilecast/Model/Model.h"

namespace tilecast::tool {

/// Without `--target`, `module` decides.
inline llvm::Expected<TimeModel> loadModel(mlir::ModuleOp module,
                                           const TargetOption &targetOption,
                                           const ModelOption &modelOption) {
  llvm::Expected<Target> target = resolveTarget(module, targetOption);
  if (!target)
    return target.takeError();
  return TimeModel::load(modelOption, *target);
}

} // namespace tilecast::tool

#endif // TILECAST_TOOLS_TILECAST_MODELS_H
