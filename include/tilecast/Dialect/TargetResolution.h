//===- TargetResolution.h - Which GPU some IR is for ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_TARGETRESOLUTION_H
#define TILECAST_DIALECT_TARGETRESOLUTION_H

#include "mlir/IR/Operation.h"
#include "tilecast/Target/Target.h"

namespace tilecast {

/// On a module: a string that `lookupTarget` understands.
inline constexpr llvm::StringLiteral targetAttrName = "tilecast.target";

/// The target that `option` names, unless it is empty. Else the one named by
/// the `tilecast.target` of `op` or of an op around it. Else the one for the
/// chip of the `#nvvm.target`, `#rocdl.target` or `#xevm.target` on the GPU
/// module around `op`, or on the first under it. Else the H100.
llvm::Expected<Target> resolveTarget(mlir::Operation *op,
                                     llvm::StringRef option);

} // namespace tilecast

#endif // TILECAST_DIALECT_TARGETRESOLUTION_H
