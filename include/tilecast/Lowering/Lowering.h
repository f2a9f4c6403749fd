//===- Lowering.h - From linalg and kernels to PTX ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stages of `tilecast-lower-to-nvvm`, for callers that stop between them.
// All work on a `builtin.module`.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LOWERING_LOWERING_H
#define TILECAST_LOWERING_LOWERING_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace mlir {
class OpPassManager;
class Pass;
} // namespace mlir

namespace tilecast {

/// Whether `op` holds a linalg op that is not in a kernel.
bool hasHostLinalgOps(mlir::Operation *op);

/// Moves each `gpu.launch` into a `gpu.func`, with its constants.
void buildOutliningPipeline(mlir::OpPassManager &pm);

/// Replaces tensors, if there are any, by memrefs. Function arguments and
/// results get the identity layout.
std::unique_ptr<mlir::Pass> createBufferizePass();

/// Turns each linalg op and `memref.copy` of the host code into a `gpu.launch`
/// with a thread for each element of the result. With `accumulateInF64`,
/// reductions are more precise than written, as a reference should be.
std::unique_ptr<mlir::Pass> createNaiveKernelsPass(bool accumulateInF64);

/// Puts the host code's allocations, and the constants that kernels read, in
/// memory that both the host and the GPU reach, and frees the temporaries.
/// With `onlyIfNeeded`, it leaves alone a program that registers host memory
/// itself, or whose host buffers cannot reach a kernel.
std::unique_ptr<mlir::Pass> createManagedBuffersPass(bool onlyIfNeeded = false);

struct NvvmOptions {
  std::string chip = "sm_90";
  /// As `gpu-module-to-binary` spells it.
  std::string format = "isa";
};

/// The chip for `module`: that of `target`, a name or a file, if it is not
/// empty; else the IR's own; else the H100's.
llvm::Expected<std::string> resolveChip(mlir::ModuleOp module,
                                        llvm::StringRef target);

/// Fails unless `options` has a known chip and format.
llvm::Error verify(const NvvmOptions &options);

/// Lowers kernels to `gpu.binary` and host code to the LLVM dialect. A kernel
/// that upstream's `gpu-lower-to-nvvm-pipeline` can lower gets the code that it
/// gives at `opt-level=3`, which is what the time models are fitted on.
/// `options` must verify.
void buildNvvmPipeline(mlir::OpPassManager &pm, const NvvmOptions &options);

} // namespace tilecast

#endif // TILECAST_LOWERING_LOWERING_H
