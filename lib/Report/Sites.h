//===- Sites.h - The launches of each kernel ------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_REPORT_SITES_H
#define TILECAST_LIB_REPORT_SITES_H

#include "tilecast/Analysis/KernelCost.h"

namespace tilecast {

/// The sites that launch a kernel with the same constants.
struct SiteGroup {
  llvm::SmallVector<mlir::Operation *, 1> ops;
  cost::Launch launch;
  cost::Binding binding;
};

/// For a `gpu.launch`, the name of the function around it, whose arguments its
/// symbols stand for. Empty for a kernel function.
llvm::StringRef getHostName(mlir::Operation *kernel);

/// Calls `visit` on each of `kernels`, with its cost and its launches under
/// `root`. A launch that contradicts its kernel is left out, with a warning.
llvm::LogicalResult forEachKernelCost(
    mlir::Operation *root, llvm::ArrayRef<KernelRef> kernels,
    llvm::function_ref<llvm::LogicalResult(
        const KernelRef &, const KernelCost &, llvm::ArrayRef<SiteGroup>)>
        visit);

} // namespace tilecast

#endif // TILECAST_LIB_REPORT_SITES_H
