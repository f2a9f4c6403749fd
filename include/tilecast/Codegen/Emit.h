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

/// Of the buffers that generated code allocates, in bytes.
inline constexpr int64_t allocationAlignment = 64;

/// Adds the dialects that generated code has, on the host and in kernels.
void getGeneratedDialects(mlir::DialectRegistry &registry);

/// Builds the `gpu.launch` that runs `plan` on `arguments`.
mlir::gpu::LaunchOp emitLaunch(mlir::OpBuilder &builder,
                               mlir::Location location, const Plan &plan,
                               mlir::ValueRange arguments);

/// Builds the program's launches, and allocates and frees its workspaces.
void emitProgram(mlir::OpBuilder &builder, mlir::Location location,
                 const Program &program, mlir::ValueRange arguments);

} // namespace tilecast::plan

#endif // TILECAST_CODEGEN_EMIT_H
