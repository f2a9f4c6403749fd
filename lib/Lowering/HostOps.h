//===- HostOps.h - Finding the ops that run on the host -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_LOWERING_HOSTOPS_H
#define TILECAST_LIB_LOWERING_HOSTOPS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace tilecast {

/// The ops of type `OpT` under `root` that are not in a kernel.
template <typename OpT>
llvm::SmallVector<OpT> collectHostOps(mlir::Operation *root) {
  llvm::SmallVector<OpT> ops;
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (auto match = llvm::dyn_cast<OpT>(op))
      ops.push_back(match);
    return llvm::isa<mlir::gpu::LaunchOp, mlir::gpu::GPUModuleOp>(op)
               ? mlir::WalkResult::skip()
               : mlir::WalkResult::advance();
  });
  return ops;
}

} // namespace tilecast

#endif // TILECAST_LIB_LOWERING_HOSTOPS_H
