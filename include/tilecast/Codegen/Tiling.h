//===- Tiling.h - Matching ops, and replacing them by kernels -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_TILING_H
#define TILECAST_CODEGEN_TILING_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tilecast/Codegen/Matmul.h"

namespace tilecast {

/// An op that can be tiled. It goes stale if the op, what defines its operands,
/// or what lies between it and `fill` is edited other than by `applyTiles`.
struct TileableOp {
  mlir::linalg::MatmulOp op;
  /// The fill that the kernel stands in for, if any.
  mlir::linalg::FillOp fill;
  MatmulProblem problem;
};

/// The error is no fault of the IR's: it says why `op` is declined.
llvm::Expected<TileableOp> matchTileable(mlir::Operation *op);

struct ScheduledOp {
  TileableOp tileable;
  MatmulSchedule schedule;
};

/// Checks the `tilecast.config` that `op` has against the op and `target`.
/// Fails with an error on the op.
mlir::FailureOr<ScheduledOp> scheduleConfiguredOp(mlir::Operation *op,
                                                  const Target &target);

/// Replaces the op by a launch. It cannot fail. The dialects that `emitLaunch`
/// needs must be loaded, and the bufferization and tensor dialects.
mlir::gpu::LaunchOp applyTiles(mlir::RewriterBase &rewriter,
                               const ScheduledOp &scheduled);

} // namespace tilecast

#endif // TILECAST_CODEGEN_TILING_H
