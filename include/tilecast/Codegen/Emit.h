//===- Emit.h - From a plan to IR -----------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_EMIT_H
#define TILECAST_CODEGEN_EMIT_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tilecast/Codegen/Plan.h"

namespace tilecast::plan {

/// Builds the `gpu.launch` that runs `plan` on the memrefs `arguments`. The
/// arith, gpu, llvm, memref, scf and vector dialects must be loaded.
mlir::gpu::LaunchOp emitLaunch(mlir::OpBuilder &builder,
                               mlir::Location location, const Plan &plan,
                               mlir::ValueRange arguments);

} // namespace tilecast::plan

#endif // TILECAST_CODEGEN_EMIT_H
