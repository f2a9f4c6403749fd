//===- Overlap.cpp - Whether an op's iterations depend on their order -----===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BufferFlow.h"
#include "mlir/Analysis/AliasAnalysis/LocalAliasAnalysis.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilecast;

static bool isFunctionArgument(Value value) {
  Block *block = value.getParentBlock();
  return isa<BlockArgument>(value) && block->isEntryBlock() &&
         isa<FunctionOpInterface>(block->getParentOp());
}

/// As in the kernel contract, arguments are taken to be apart unless a call
/// shows otherwise. `budget` bounds the search through the calls.
static bool mayOverlap(Value a, Value b, const BufferFlow &flow, int &budget) {
  a = stripViews(a);
  b = stripViews(b);
  if (a == b || --budget < 0)
    return true;
  auto isNew = [&](Value buffer) {
    return flow.isFresh(buffer) ||
           isa_and_present<memref::AllocaOp, gpu::AllocOp>(
               buffer.getDefiningOp());
  };
  auto isKnown = [&](Value buffer) {
    return isNew(buffer) || isFunctionArgument(buffer) ||
           buffer.getDefiningOp<memref::GetGlobalOp>();
  };
  if (!isKnown(a) || !isKnown(b))
    return !LocalAliasAnalysis().alias(a, b).isNo();
  if (isNew(a) || isNew(b))
    return false;
  if (!isFunctionArgument(a))
    std::swap(a, b);
  if (!isFunctionArgument(a))
    return a.getDefiningOp<memref::GetGlobalOp>().getName() ==
           b.getDefiningOp<memref::GetGlobalOp>().getName();
  return llvm::any_of(flow.getCalls(a.getParentRegion()), [&](Operation *call) {
    auto inCaller = [&](Value buffer) {
      auto argument = dyn_cast<BlockArgument>(buffer);
      return argument ? call->getOperand(argument.getArgNumber()) : buffer;
    };
    return mayOverlap(inCaller(a), inCaller(b), flow, budget);
  });
}

/// Strides that are not static are taken to keep the elements apart.
static bool mayOverlapItself(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return true;
  SmallVector<std::pair<uint64_t, uint64_t>> steps;
  for (auto [stride, size] : llvm::zip(strides, type.getShape()))
    if (ShapedType::isStatic(stride) && size != 0 && size != 1)
      steps.emplace_back(std::abs(stride), std::max<int64_t>(size, 2) - 1);
  llvm::sort(steps);
  uint64_t span = 1;
  for (auto [stride, count] : steps) {
    if (stride < span)
      return true;
    span = llvm::SaturatingMultiplyAdd(stride, count, span);
  }
  return false;
}

bool tilecast::mustRunInOrder(linalg::LinalgOp op, const BufferFlow &flow) {
  for (Operation &inner : op.getBlock()->without_terminator()) {
    auto effects = getEffectsRecursively(&inner);
    if (!effects || llvm::any_of(*effects, [](const auto &effect) {
          return isa<MemoryEffects::Write>(effect.getEffect());
        }))
      return true;
  }
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  for (OpOperand &output : op.getDpsInitsMutable()) {
    auto overlaps = [&](Value other) {
      int budget = 1000;
      return isa<BaseMemRefType>(other.getType()) &&
             mayOverlap(output.get(), other, flow, budget);
    };
    if (mayOverlapItself(cast<MemRefType>(output.get().getType())) ||
        llvm::any_of(captured, overlaps))
      return true;
    AffineMap map = op.getMatchingIndexingMap(&output);
    for (OpOperand &other : op->getOpOperands()) {
      bool isInPlace = other.get() == output.get() && map.isPermutation() &&
                       op.getMatchingIndexingMap(&other) == map;
      if (&other != &output && !isInPlace && overlaps(other.get()))
        return true;
    }
  }
  return false;
}
