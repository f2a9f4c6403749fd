//===- CostFunctions.h - Costs as host functions --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_REPORT_COSTFUNCTIONS_H
#define TILECAST_REPORT_COSTFUNCTIONS_H

#include "mlir/IR/BuiltinOps.h"
#include "tilecast/Cost/Counts.h"

namespace tilecast {

/// On an argument or a result of a cost function: what it stands for.
inline constexpr llvm::StringLiteral nameAttrName = "tilecast.name";

/// Adds a `func.func` called `<kernel>_cost` for each kernel in `module`, which
/// returns the launch's total of each of `metrics` as an `i64`. A total that is
/// too large gives the largest `i64`; unknowns have their defaults.
///
/// The arguments for a kernel function are the grid's three sizes, the block's
/// three, and the kernel's own arguments. Those for a `gpu.launch` are the ones
/// of the function around it. Then comes an `i64` for each value that the
/// totals need and those do not give, such as one in device memory.
///
/// A declaration of the function gets its body, and an earlier cost function is
/// replaced. On failure there is an error, and the IR is as it was.
///
/// The func, arith, math, memref and scf dialects must be loaded.
llvm::LogicalResult emitCostFunctions(mlir::ModuleOp module,
                                      llvm::ArrayRef<cost::Metric> metrics);

} // namespace tilecast

#endif // TILECAST_REPORT_COSTFUNCTIONS_H
