//===- Backend.h - What the lowerings for all vendors share ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_LOWERING_BACKEND_H
#define TILECAST_LIB_LOWERING_BACKEND_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tilecast/Lowering/Lowering.h"

namespace tilecast {

/// What differs between vendors.
struct Backend {
  /// As in "a kernel for NVIDIA's GPUs".
  llvm::StringLiteral owner;
  /// The dialect of the intrinsics that kernels are left with.
  llvm::StringLiteral dialect;
  bool (*knowsChip)(llvm::StringRef chip);
  /// The chips that it knows, for an error message.
  llvm::StringLiteral knownChips;
  /// The chip of the target that `module` has; empty if there is none.
  llvm::StringRef (*getChip)(mlir::gpu::GPUModuleOp module);
  /// The folder that has the vendor's bitcode libraries; empty if there is
  /// none.
  std::string (*findToolkit)();
  /// Adds the passes that convert the ops of a `gpu.module`.
  void (*addConversion)(mlir::OpPassManager &pm, llvm::StringRef chip);
  /// Gives `module` its target, and fails if it needs a missing `toolkit`.
  mlir::LogicalResult (*prepare)(mlir::gpu::GPUModuleOp module,
                                 const BinaryOptions &options,
                                 llvm::StringRef toolkit);
};

extern const Backend nvvmBackend;
extern const Backend rocdlBackend;

/// The target of type `AttrT` that `module` has, if any.
template <typename AttrT>
AttrT findTarget(mlir::gpu::GPUModuleOp module) {
  if (mlir::ArrayAttr targets = module.getTargetsAttr())
    for (mlir::Attribute attr : targets)
      if (auto target = llvm::dyn_cast<AttrT>(attr))
        return target;
  return nullptr;
}

/// Fails on a call of a function whose name has one of `prefixes`. Such are in
/// a library, which `advice` describes and tells how to get.
mlir::LogicalResult rejectLibraryCalls(mlir::gpu::GPUModuleOp module,
                                       llvm::ArrayRef<llvm::StringRef> prefixes,
                                       llvm::StringRef advice);

} // namespace tilecast

#endif // TILECAST_LIB_LOWERING_BACKEND_H
