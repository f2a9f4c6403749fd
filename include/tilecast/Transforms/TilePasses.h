//===- TilePasses.h - The passes that choose and apply tiles --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_TILEPASSES_H
#define TILECAST_TRANSFORMS_TILEPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tilecast {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilecast/Transforms/TilePasses.h.inc"

} // namespace tilecast

#endif // TILECAST_TRANSFORMS_TILEPASSES_H
