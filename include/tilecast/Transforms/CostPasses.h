//===- CostPasses.h - Passes that show and store costs --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_COSTPASSES_H
#define TILECAST_TRANSFORMS_COSTPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tilecast {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilecast/Transforms/CostPasses.h.inc"

} // namespace tilecast

#endif // TILECAST_TRANSFORMS_COSTPASSES_H
