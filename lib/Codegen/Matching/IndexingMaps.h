//===- IndexingMaps.h - How a linalg op's loops index its operands --------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_INDEXINGMAPS_H
#define TILECAST_LIB_CODEGEN_INDEXINGMAPS_H

#include "Operands.h"

#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/ADT/SmallBitVector.h"

namespace tilecast {

/// The indexing maps of a structured op or a softmax.
class IndexingMaps {
public:
  /// Fails unless `op` is one of those, and a kernel can stand in for it.
  static llvm::Expected<IndexingMaps> get(mlir::Operation *op);

  unsigned getNumLoops() const { return maps.front().getNumDims(); }
  mlir::AffineMap getMap(mlir::OpOperand &operand) const {
    return maps[operand.getOperandNumber()];
  }
  /// Whatever the iterator types say, the loops that no output follows; and
  /// the axis of a softmax.
  const llvm::SmallBitVector &getReductions() const { return reductions; }

  /// An operand and a dimension of it whose size is the loop's extent; a static
  /// one if there is one.
  std::pair<mlir::Value, unsigned> getExtentSource(unsigned loop) const {
    return sources[loop];
  }
  /// `ShapedType::kDynamic` if it is not static.
  int64_t getStaticExtent(unsigned loop) const;

  Indices getIndices(mlir::OpOperand &operand,
                     llvm::ArrayRef<Expr> point) const;
  /// Whether each element of `operand` belongs to one point of the loops that
  /// index it.
  bool coversOnce(mlir::OpOperand &operand) const;
  /// The point at which `operand` has `indices`, if it has them at one alone.
  /// The loops that do not index it, of one iteration each, are at `fallback`.
  std::optional<Point> getPoint(mlir::OpOperand &operand,
                                const Indices &indices,
                                int64_t fallback = 0) const;

private:
  llvm::Error findExtents(mlir::Operation *op);
  llvm::Error findReductions(mlir::DestinationStyleOpInterface op);

  llvm::SmallVector<mlir::AffineMap, 4> maps;
  llvm::SmallVector<std::pair<mlir::Value, unsigned>, 4> sources;
  llvm::SmallBitVector reductions;
};

} // namespace tilecast

#endif // TILECAST_LIB_CODEGEN_INDEXINGMAPS_H
