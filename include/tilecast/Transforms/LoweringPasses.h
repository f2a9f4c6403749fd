//===- LoweringPasses.h - Passes that lower to binaries -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_LOWERINGPASSES_H
#define TILECAST_TRANSFORMS_LOWERINGPASSES_H

#include "tilecast/Transforms/TilePasses.h"

namespace tilecast {

#define GEN_PASS_DECL
#include "tilecast/Transforms/LoweringPasses.h.inc"

#define GEN_PASS_REGISTRATION
#include "tilecast/Transforms/LoweringPasses.h.inc"

/// Tiles the copies and the linalg ops that bufferization has made, without
/// remarks or warnings.
std::unique_ptr<mlir::Pass>
createTileLeftoversPass(const SelectTilesPassOptions &options);

} // namespace tilecast

#endif // TILECAST_TRANSFORMS_LOWERINGPASSES_H
