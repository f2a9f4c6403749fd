//===- Annotation.h - Writing costs into the IR ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_REPORT_ANNOTATION_H
#define TILECAST_REPORT_ANNOTATION_H

#include "mlir/IR/BuiltinOps.h"
#include "tilecast/Dialect/CostAttrs.h"

#include <string>

namespace tilecast {

struct AnnotationOptions {
  /// Whether to write builtin attributes alone, for tools without the dialect.
  bool isBuiltinOnly = false;
  /// Whether to predict the time of each launch whose sizes are known.
  bool predictsTime = true;
  /// As for `resolveTarget` and `TimeModel::load`.
  std::string target;
  std::string model;
};

/// Writes the cost of each kernel in `module` on the kernel, its loops, its
/// launches and in the module's table, in place of any that were there. On
/// failure there is an error, and the IR is as it was.
llvm::LogicalResult annotateCosts(mlir::ModuleOp module,
                                  const AnnotationOptions &options = {});

/// The entries of `module`'s table whose kernels are now in a `gpu.binary`.
llvm::SmallVector<mlir::NamedAttribute> getCompiledCosts(mlir::ModuleOp module);

/// Removes every attribute of the dialect from `root` and the ops under it.
void stripAttributes(mlir::Operation *root);

/// Hashes kernel bodies, so that a stored cost can be told from a stale one.
///
/// A fingerprint covers the ops, types, attributes and data flow of the body,
/// but not its locations or the functions that it calls. It is the same on
/// every run, and a `gpu.launch` keeps it when its constants are sunk and it is
/// outlined.
class Fingerprinter {
public:
  /// 16 hexadecimal digits for a kernel function or a `gpu.launch`.
  std::string compute(mlir::Operation *kernel);

private:
  template <typename T>
  uint64_t hashText(T printable);

  /// By the address of a uniqued name, type or attribute.
  llvm::DenseMap<const void *, uint64_t> textHashes;
};

} // namespace tilecast

#endif // TILECAST_REPORT_ANNOTATION_H
