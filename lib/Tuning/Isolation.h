//===- Isolation.h - A kernel's ops in a function of their own ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_TUNING_ISOLATION_H
#define TILECAST_LIB_TUNING_ISOLATION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tilecast/Codegen/Tiling.h"

namespace tilecast {

struct IsolatedGroup {
  /// Takes what the ops use, and returns the tensors that the kernel writes.
  mlir::func::FuncOp function;
  /// Of the copies, but with the original's problem: what its surroundings
  /// prove of alignment holds for the copy too.
  ConfiguredGroup group;
  /// The originals of the function's arguments.
  llvm::SmallVector<mlir::Value> inputs;
};

/// Appends a function to `module` with a copy of the ops, which has `config`.
IsolatedGroup isolate(const TileableGroup &group, const Config &config,
                      llvm::StringRef name, mlir::ModuleOp module);

/// For each of `inputs`, a static memref type that has the typical sizes,
/// strides and offset of the group's problem; null if it needs none.
llvm::Expected<llvm::SmallVector<mlir::MemRefType>>
inferTypicalTypes(const TileableGroup &group,
                  llvm::ArrayRef<mlir::Value> inputs);

/// Gives the function's arguments those types, or their shapes if they are
/// tensors, and casts them back for its body.
void setArgumentTypes(mlir::func::FuncOp function,
                      llvm::ArrayRef<mlir::MemRefType> types);

} // namespace tilecast

#endif // TILECAST_LIB_TUNING_ISOLATION_H
