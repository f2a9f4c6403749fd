//===- KernelCost.h - From kernel IR to a cost tree -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_ANALYSIS_KERNELCOST_H
#define TILECAST_ANALYSIS_KERNELCOST_H

#include "mlir/IR/Operation.h"
#include "tilecast/Cost/Launch.h"

namespace tilecast {

/// On a loop whose exit depends on data: its usual number of trips.
inline constexpr llvm::StringLiteral tripsHintName = "tilecast.expected_trips";
/// On a branch that depends on data: the share of runs that take it.
inline constexpr llvm::StringLiteral takenHintName = "tilecast.expected_taken";

/// A `gpu.launch`, or a function that is a kernel.
struct KernelRef {
  mlir::Operation *op = nullptr;
  /// Unique among the kernels found together. A function has its own name, or
  /// `module::name` if another has that too. A `gpu.launch` has the name that
  /// outlining will give its module: `f_kernel`, `f_kernel_0`.
  std::string name;
};

/// The kernels under `root`, in program order.
llvm::SmallVector<KernelRef> findKernels(mlir::Operation *root);

/// The kernel called `name`, which may be qualified by its module. The error
/// lists the names that there are.
llvm::Expected<KernelRef> lookupKernel(llvm::ArrayRef<KernelRef> kernels,
                                       llvm::StringRef name);

/// A kernel's cost tree. It holds no reference to the IR and stays valid, but
/// goes stale when the kernel or a function that it calls is edited.
struct KernelCost {
  cost::Kernel tree;
  /// The op of each loop, by its id: the loop op, or the branch that ends the
  /// header of an unstructured loop. An op with several dimensions, or in a
  /// function that is called twice, occurs more than once.
  llvm::SmallVector<mlir::Operation *> loopOps;
};

/// Builds the tree for any launch of `kernel`: only sizes that the kernel
/// itself fixes are put in. The arguments of a `gpu.launch` are those of the
/// function around it. Fails, with an error on the IR, for a malformed hint or
/// a kernel beyond the limits of size and nesting.
mlir::FailureOr<KernelCost> computeKernelCost(const KernelRef &kernel);

/// A `gpu.launch_func` or `gpu.launch`, with what is constant there.
struct LaunchSite {
  mlir::Operation *op = nullptr;
  KernelRef kernel;
  cost::Launch launch;
};

/// The sites under `root` that launch one of `kernels`, in program order.
llvm::SmallVector<LaunchSite, 0>
findLaunchSites(mlir::Operation *root, llvm::ArrayRef<KernelRef> kernels);

} // namespace tilecast

#endif // TILECAST_ANALYSIS_KERNELCOST_H
