//===- TransformOps.h - Tilecast's transform ops --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_TRANSFORMOPS_H
#define TILECAST_TRANSFORMS_TRANSFORMOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OpImplementation.h"

#define GET_OP_CLASSES
#include "tilecast/Transforms/TransformOps.h.inc"

namespace tilecast {

/// Adds `transform.tilecast.select_tiles` to the transform dialect.
void registerTransformExtension(mlir::DialectRegistry &registry);

} // namespace tilecast

#endif // TILECAST_TRANSFORMS_TRANSFORMOPS_H
