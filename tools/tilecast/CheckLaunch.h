//===- CheckLaunch.h - Executing a launch that is given as JSON -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TOOLS_TILECAST_CHECKLAUNCH_H
#define TILECAST_TOOLS_TILECAST_CHECKLAUNCH_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tilecast/Executor/Executor.h"
#include "llvm/Support/JSON.h"

namespace tilecast::tool {

/// Runs the launch `line` of `kernel` on the data that a GPU would be given for
/// it. Fails if the launch does not fit the kernel.
llvm::Expected<exec::Execution> executeLaunch(mlir::gpu::GPUFuncOp kernel,
                                              const llvm::json::Object &line,
                                              const exec::Options &options);

} // namespace tilecast::tool

#endif // TILECAST_TOOLS_TILECAST_CHECKLAUNCH_H
