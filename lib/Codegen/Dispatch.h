//===- Dispatch.h - The host code that picks a kernel at run time ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_DISPATCH_H
#define TILECAST_LIB_CODEGEN_DISPATCH_H

#include "tilecast/Codegen/Generator.h"

namespace tilecast {

/// Builds the launches of `problem`, which `config` is legal for: behind tests
/// for sizes of 0, and for each variant's condition.
void emitDispatch(mlir::ImplicitLocOpBuilder builder, const Problem &problem,
                  const Config &config, mlir::ValueRange arguments,
                  const Target &target);

} // namespace tilecast

#endif // TILECAST_LIB_CODEGEN_DISPATCH_H
