//===- Memory.cpp - Costs of memref and affine ----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::opcosts;

static Type getElementType(Value memref) {
  return cast<BaseMemRefType>(memref.getType()).getElementType();
}

static bool isSized(Value memref) {
  return getAccess(AccessKind::Load, memref, getElementType(memref))
             .elementBits != 0;
}

/// An op that accesses the element `getIndices()` of `getMemref()`.
template <typename OpT>
static AccessSpec getElementAccess(OpT op, OpCostBuilder &builder,
                                   AccessKind kind) {
  return getAccess(kind, op.getMemref(), getElementType(op.getMemref()),
                   getValues(builder, op.getIndices()));
}

template <typename OpT, AccessKind kind>
static LogicalResult describeElement(Operation *op, OpCostBuilder &builder) {
  return addAccess(builder, getElementAccess(cast<OpT>(op), builder, kind));
}

template <typename OpT, AccessKind kind>
static LogicalResult describeAligned(Operation *op, OpCostBuilder &builder) {
  AccessSpec access = getElementAccess(cast<OpT>(op), builder, kind);
  access.alignment = cast<OpT>(op).getAlignment().value_or(0);
  return addAccess(builder, access);
}

/// Copies the elements of `op` that start with `indices`.
static void addCopy(memref::CopyOp op, OpCostBuilder &builder,
                    const Indices &indices) {
  if (static_cast<int64_t>(indices.size()) ==
      cast<MemRefType>(op.getSource().getType()).getRank()) {
    Type type = getElementType(op.getSource());
    builder.addAccess(
        getAccess(AccessKind::Load, op.getSource(), type, indices));
    builder.addAccess(
        getAccess(AccessKind::Store, op.getTarget(), type, indices));
    return;
  }
  builder.repeat(builder.getSize(op.getSource(), indices.size()),
                 [&](const Expr &index) {
                   Indices inner = indices;
                   inner.push_back(index);
                   addCopy(op, builder, inner);
                 });
}

static LogicalResult describeCopy(memref::CopyOp op, OpCostBuilder &builder) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) ||
      !isSized(op.getSource()))
    return failure();
  addCopy(op, builder, {});
  return success();
}

/// `memref.dma_start` or `affine.dma_start`.
template <typename OpT>
static LogicalResult describeDma(Operation *op, OpCostBuilder &builder) {
  auto dma = cast<OpT>(op);
  Type type = getElementType(dma.getSrcMemRef());
  if (!isSized(dma.getSrcMemRef()))
    return failure();
  Expr count = builder.getValue(dma.getNumElements()) *
               static_cast<int64_t>(getNumElements(type));
  for (AccessSpec access :
       {getAccess(AccessKind::Load, dma.getSrcMemRef(), type),
        getAccess(AccessKind::Store, dma.getDstMemRef(), type)}) {
    access.isAsync = true;
    addSizedAccess(builder, access, count);
  }
  return success();
}

static constexpr Rule memrefRules[] = {
    {"load", describeAligned<memref::LoadOp, AccessKind::Load>},
    {"store", describeAligned<memref::StoreOp, AccessKind::Store>},
    {"prefetch", describeElement<memref::PrefetchOp, AccessKind::Prefetch>},
    {"atomic_rmw", describeElement<memref::AtomicRMWOp, AccessKind::Atomic>},
    {"generic_atomic_rmw",
     describeElement<memref::GenericAtomicRMWOp, AccessKind::Atomic>},
    {"copy", typed<describeCopy>},
    {"dma_start", describeDma<memref::DmaStartOp>},
    {"dma_wait", once<WorkKind::Fence>},
    {"alloc dealloc", once<WorkKind::Other>},
    {"alloca get_global dim rank assume_alignment distinct_objects cast "
     "memory_space_cast reinterpret_cast reshape collapse_shape expand_shape "
     "subview transpose view extract_strided_metadata "
     "extract_aligned_pointer_as_index",
     isFree},
};

static void addIndexWork(OpCostBuilder &builder, WorkKind kind,
                         uint64_t count = 1) {
  if (count != 0)
    builder.addWork({kind, 64, count});
}

/// `affine.apply`, `min` or `max`: the operators that its map is written with.
template <typename OpT>
static LogicalResult describeMap(Operation *op, OpCostBuilder &builder) {
  AffineMap map = cast<OpT>(op).getMap();
  uint64_t adds = std::max(map.getNumResults(), 1u) - 1, muls = 0, divs = 0;
  for (AffineExpr result : map.getResults())
    result.walk([&](AffineExpr expr) {
      auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
      if (!binary)
        return;
      if (expr.getKind() == AffineExprKind::Add)
        ++adds;
      else if (expr.getKind() == AffineExprKind::Mul ||
               isa<AffineConstantExpr>(binary.getRHS()))
        ++muls;
      else
        ++divs;
    });
  addIndexWork(builder, WorkKind::IntAlu, adds);
  addIndexWork(builder, WorkKind::IntMul, muls);
  addIndexWork(builder, WorkKind::IntDiv, divs);
  return success();
}

static LogicalResult describeLinearize(affine::AffineLinearizeIndexOp op,
                                       OpCostBuilder &builder) {
  uint64_t steps = std::max<size_t>(op.getMultiIndex().size(), 1) - 1;
  addIndexWork(builder, WorkKind::IntMul, steps);
  addIndexWork(builder, WorkKind::IntAlu, steps);
  return success();
}

static LogicalResult describeDelinearize(affine::AffineDelinearizeIndexOp op,
                                         OpCostBuilder &builder) {
  // A quotient and a remainder for each step.
  addIndexWork(builder,
               op.getDynamicBasis().empty() ? WorkKind::IntMul
                                            : WorkKind::IntDiv,
               2 * (std::max(op->getNumResults(), 1u) - 1));
  return success();
}

template <typename OpT>
static AccessSpec getAffineAccess(OpT op, OpCostBuilder &builder,
                                  AccessKind kind, Value memref, Type type) {
  return getAccess(kind, memref, type,
                   builder.getValues(op.getAffineMap(), op.getMapOperands()));
}

static LogicalResult describeAffineRead(affine::AffineReadOpInterface op,
                                        OpCostBuilder &builder) {
  return addAccess(builder,
                   getAffineAccess(op, builder, AccessKind::Load,
                                   op.getMemRef(), op.getValue().getType()));
}

static LogicalResult describeAffineWrite(affine::AffineWriteOpInterface op,
                                         OpCostBuilder &builder) {
  return addAccess(builder, getAffineAccess(op, builder, AccessKind::Store,
                                            op.getMemRef(),
                                            op.getValueToStore().getType()));
}

static LogicalResult describeAffinePrefetch(affine::AffinePrefetchOp op,
                                            OpCostBuilder &builder) {
  return addAccess(builder, getAffineAccess(op, builder, AccessKind::Prefetch,
                                            op.getMemref(),
                                            getElementType(op.getMemref())));
}

static constexpr Rule affineRules[] = {
    {"apply", describeMap<affine::AffineApplyOp>},
    {"min", describeMap<affine::AffineMinOp>},
    {"max", describeMap<affine::AffineMaxOp>},
    {"linearize_index", typed<describeLinearize>},
    {"delinearize_index", typed<describeDelinearize>},
    {"load vector_load", typed<describeAffineRead>},
    {"store vector_store", typed<describeAffineWrite>},
    {"prefetch", typed<describeAffinePrefetch>},
    {"dma_start", describeDma<affine::AffineDmaStartOp>},
    {"dma_wait", once<WorkKind::Fence>},
};

Tables opcosts::getMemoryTables() {
  return {{"memref.", memrefRules}, {"affine.", affineRules}};
}
