//===- Arguments.h - Kernel arguments as a bundle has them ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_PACKAGING_ARGUMENTS_H
#define TILECAST_LIB_PACKAGING_ARGUMENTS_H

#include "mlir/IR/BuiltinTypes.h"
#include "tilecast/Bundle/Bundle.h"

namespace tilecast {

/// On a function's argument of dynamic shape: the sizes to run it with.
inline constexpr llvm::StringLiteral shapeAttrName = "tilecast.shape";

/// A memref at run time. Sizes, strides and the offset are in elements.
struct View {
  int64_t buffer = 0;
  int64_t offset = 0;
  llvm::SmallVector<int64_t> sizes;
  llvm::SmallVector<int64_t> strides;

  /// A view of these sizes with the strides and offset of `type`. Where those
  /// are dynamic it has the given ones, or else it is row-major from 0.
  static llvm::Expected<View>
  get(mlir::MemRefType type, llvm::ArrayRef<int64_t> sizes,
      llvm::ArrayRef<std::optional<int64_t>> strides = {},
      std::optional<int64_t> offset = std::nullopt);

  /// Appends the fields of the memref's descriptor.
  void appendParameters(std::vector<bundle::Parameter> &parameters) const;

  /// As the argument of a launch.
  llvm::json::Object toJson() const;
};

/// The smallest buffer that holds `view`, with the default fill for `seed`.
llvm::Expected<bundle::Buffer> createBuffer(mlir::Type elementType,
                                            const View &view, int64_t seed);

/// The parameter for an integer or float attribute of at most 64 bits.
llvm::Expected<bundle::Parameter> getScalarParameter(mlir::Attribute value);

} // namespace tilecast

#endif // TILECAST_LIB_PACKAGING_ARGUMENTS_H
