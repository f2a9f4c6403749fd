//===- Operands.h - The arguments of a kernel -----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_OPERANDS_H
#define TILECAST_LIB_CODEGEN_OPERANDS_H

#include "../Surroundings.h"

#include "tilecast/Codegen/Tiling.h"

namespace tilecast {

/// An index or a size for each dimension of a tensor or memref.
using Indices = llvm::SmallVector<Expr, 4>;

/// Fails unless a kernel can read and write a tensor or memref like `shaped`.
llvm::Error checkBuffer(mlir::Value shaped);

/// Adds to a group the operands that its kernel needs, each once.
class OperandTable {
public:
  OperandTable(TileableGroup &group, Surroundings &surroundings)
      : group(group), problem(group.problem), surroundings(surroundings) {}

  /// A parameter for a dynamic size.
  Expr addSize(mlir::Value shaped, unsigned dimension, const Expr &typical);
  /// An operand that is passed as it is.
  unsigned getValue(mlir::Value value);

  /// An element of `shaped`, which has passed `checkBuffer`. If `isResult`, it
  /// is of the new buffer for that tensor.
  llvm::Expected<Element> getElement(mlir::Value shaped, const Indices &shape,
                                     const Indices &indices,
                                     bool isResult = false);

  /// Fails if threads could see each other's writes, or write to one address.
  llvm::Error checkWrites() const;

private:
  struct Layout {
    Indices shape, strides;
  };

  unsigned add(KernelArgument argument, Operand operand);
  Expr addParameter(cost::Parameter::Source source, unsigned argument,
                    unsigned position, const Expr &typical);
  llvm::Expected<unsigned> getBuffer(mlir::Value shaped, const Indices &shape,
                                     bool isResult);
  bool mayOverlapItself(const Element &written) const;

  TileableGroup &group;
  Problem &problem;
  Surroundings &surroundings;
  llvm::DenseMap<mlir::Value, unsigned> buffers, values;
  /// By operand.
  llvm::DenseMap<unsigned, Layout> layouts;
};

} // namespace tilecast

#endif // TILECAST_LIB_CODEGEN_OPERANDS_H
