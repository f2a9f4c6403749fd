//===- HostProgram.h - What a host function does, as data -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_PACKAGING_HOSTPROGRAM_H
#define TILECAST_LIB_PACKAGING_HOSTPROGRAM_H

#include "Arguments.h"
#include "Kernels.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilecast {

/// The buffers and launches of one call of a function. It may hold only
/// allocations, constants, views and launches, in loops and branches that
/// depend on no data.
struct HostProgram {
  /// Linalg ops are passed over, so that a function can be read before it has
  /// kernels. Its memref arguments become the first buffers.
  static llvm::FailureOr<HostProgram> read(mlir::func::FuncOp function,
                                           mlir::SymbolTableCollection &symbols,
                                           KernelSet &kernels);

  bundle::Program program;
  /// Each launch as a measurement has it.
  llvm::json::Array launches;
  /// Every memref of the function.
  llvm::DenseMap<mlir::Value, View> views;
};

} // namespace tilecast

#endif // TILECAST_LIB_PACKAGING_HOSTPROGRAM_H
