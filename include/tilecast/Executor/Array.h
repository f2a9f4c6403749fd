//===- Array.h - Arguments and results of executed code -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_EXECUTOR_ARRAY_H
#define TILECAST_EXECUTOR_ARRAY_H

#include "mlir/IR/BuiltinTypes.h"

#include <memory>
#include <vector>

namespace tilecast::exec {

/// A scalar, a vector, or the contents of a memref. Like a memref it is a view:
/// copies share their elements. Complex numbers have a last dimension of two
/// parts.
struct Array {
  /// An integer, index or floating type of up to 64 bits.
  mlir::Type elementType;
  llvm::SmallVector<int64_t, 4> shape;
  /// In elements.
  llvm::SmallVector<int64_t, 4> strides;
  int64_t offset = 0;
  std::shared_ptr<std::vector<char>> storage;

  /// Returns zeros that can be passed for a `type`. `shape` has a size for each
  /// dimension, or is empty if the type fixes all. Where a layout leaves it
  /// open, rows are padded and the offset is odd, so that code which assumes
  /// otherwise goes wrong.
  static llvm::Expected<Array>
  get(mlir::Type type, llvm::ArrayRef<int64_t> shape, uint64_t maxBytes);

  /// Turns a layout of complex numbers into that of their parts.
  void splitIntoParts();

  /// Returns an equal array that shares nothing with this one.
  Array clone() const;

  int64_t getNumElements() const;

  /// Elements are numbered in row-major order. An integer is read as signed,
  /// and so are the bits of a float.
  int64_t getBits(int64_t index) const;
  void setBits(int64_t index, int64_t bits);
  double getFloat(int64_t index) const;
  void setFloat(int64_t index, double value);
};

} // namespace tilecast::exec

#endif // TILECAST_EXECUTOR_ARRAY_H
