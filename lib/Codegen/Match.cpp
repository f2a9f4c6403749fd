//===- Match.cpp - Which ops can be tiled ---------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Surroundings.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Support/Error.h"

#include <numeric>

using namespace mlir;
using namespace tilecast;
using llvm::Error;
using llvm::Expected;

/// Offsets up to this cannot overflow, in bytes and with a tile added.
static constexpr int64_t maxElements = int64_t{1} << 60;

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

static bool isGlobalMemory(Attribute space) {
  if (auto gpuSpace = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return gpuSpace.getValue() == gpu::AddressSpace::Global;
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  return !space || (number && number.getValue().isOne());
}

static Expected<MatmulOperand> matchOperand(Value value, AffineMap map,
                                            Surroundings &surroundings) {
  auto type = cast<ShapedType>(value.getType());
  MatmulOperand operand{{map.getDimPosition(0), map.getDimPosition(1)},
                        {type.getDimSize(1), 1},
                        0,
                        surroundings.getBaseAlignment(value)};
  if (auto memref = dyn_cast<MemRefType>(type)) {
    if (!isGlobalMemory(memref.getMemorySpace()))
      return makeError("an operand is not in global memory");
    SmallVector<int64_t> strides;
    // A dynamic stride or offset is negative too.
    if (failed(memref.getStridesAndOffset(strides, operand.offset)) ||
        std::min({strides[0], strides[1], operand.offset}) < 0)
      return makeError("an operand's strides and offset are not static and "
                       "non-negative");
    llvm::copy(strides, operand.strides.begin());
  } else if (cast<RankedTensorType>(type).getEncoding()) {
    return makeError("an operand has an encoding");
  }
  sym::Integer reach(operand.offset);
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), operand.strides))
    reach += sym::Integer(size) * std::max<int64_t>(stride, 1);
  if (reach > maxElements)
    return makeError("an operand is too large for 64-bit addresses");
  return operand;
}

/// Whether two elements of the result have the same address.
static bool overlapsItself(const MatmulProblem &problem) {
  auto [rowStride, columnStride] = problem.result.strides;
  int64_t rows = problem.extents[MatmulProblem::M];
  int64_t columns = problem.extents[MatmulProblem::N];
  int64_t divisor = std::gcd(rowStride, columnStride);
  if (divisor == 0)
    return rows > 1 || columns > 1;
  // The nearest pair is this many rows and columns apart.
  return columnStride / divisor < rows && rowStride / divisor < columns;
}

//===----------------------------------------------------------------------===//
// The op
//===----------------------------------------------------------------------===//

/// Whether `op` combines exactly `a` and `b`, in either order.
template <typename OpT>
static bool combines(Operation *op, Value a, Value b) {
  auto binary = dyn_cast_if_present<OpT>(op);
  return binary && ((binary.getLhs() == a && binary.getRhs() == b) ||
                    (binary.getLhs() == b && binary.getRhs() == a));
}

/// The generic syntax lets a named op have any body.
static bool hasMatmulBody(Block &body) {
  if (body.getOperations().size() != 3 ||
      !combines<arith::MulFOp>(&body.front(), body.getArgument(0),
                               body.getArgument(1)))
    return false;
  return combines<arith::AddFOp>(
      body.getTerminator()->getOperand(0).getDefiningOp(),
      body.front().getResult(0), body.getArgument(2));
}

static bool hasMatmulMaps(ArrayRef<AffineMap> maps) {
  auto uses = [&](AffineMap map, unsigned row, unsigned column) {
    return map == AffineMap::getMultiDimMapWithTargets(3, {row, column},
                                                       map.getContext());
  };
  auto usesEitherWay = [&](AffineMap map, unsigned loop) {
    return uses(map, loop, MatmulProblem::K) ||
           uses(map, MatmulProblem::K, loop);
  };
  return usesEitherWay(maps[0], MatmulProblem::M) &&
         usesEitherWay(maps[1], MatmulProblem::N) &&
         uses(maps[2], MatmulProblem::M, MatmulProblem::N);
}

static Error checkForm(linalg::MatmulOp op) {
  if (!op.hasPureBufferSemantics() && !op.hasPureTensorSemantics())
    return makeError("it mixes tensors and memrefs");
  if (op->getNumOperands() != 3 || op.getNumDpsInits() != 1 ||
      !hasMatmulMaps(op.getIndexingMapsArray()))
    return makeError("its indexing maps do more than transpose an input");
  for (Type type : op->getOperandTypes()) {
    if (!isa<MemRefType, RankedTensorType>(type) ||
        !getElementTypeOrSelf(type).isF32())
      return makeError("only memrefs and tensors of f32 are supported");
    if (!cast<ShapedType>(type).hasStaticShape())
      return makeError("its sizes are dynamic");
    if (is_contained(cast<ShapedType>(type).getShape(), 0))
      return makeError("it has no iterations");
  }
  if (!hasMatmulBody(*op.getBlock()))
    return makeError("its body is not a multiply and an add");
  return Error::success();
}

/// The fill that gives `op` its initial values, if nothing in between could
/// tell a filled buffer from one that is not.
static linalg::FillOp findFill(linalg::MatmulOp op) {
  Value initial = op.getDpsInits()[0];
  if (op.hasPureTensorSemantics())
    return initial.getDefiningOp<linalg::FillOp>();
  for (Operation *before = op; (before = before->getPrevNode());) {
    auto fill = dyn_cast<linalg::FillOp>(before);
    if (fill && fill.getOutputs()[0] == initial)
      return fill;
    if (!isMemoryEffectFree(before) && !isa<memref::AllocOp>(before))
      break;
  }
  return nullptr;
}

static void foldFill(TileableOp &tileable) {
  linalg::FillOp fill = findFill(tileable.op);
  APFloat value(0.0F);
  if (!fill || !fill.getInputs()[0].getType().isF32() ||
      !matchPattern(fill.getInputs()[0], m_ConstantFloat(&value)) ||
      fill.getBlock()->getTerminator()->getOperand(0) !=
          fill.getBlock()->getArgument(0))
    return;
  tileable.fill = fill;
  tileable.problem.fillBits = value.bitcastToAPInt().getZExtValue();
}

Expected<TileableOp> tilecast::matchTileable(Operation *op) {
  auto matmul = dyn_cast<linalg::MatmulOp>(op);
  if (!matmul)
    return makeError("only linalg.matmul is supported");
  Surroundings surroundings(op);
  if (Operation *scope = surroundings.findDeviceScope(op))
    return makeError("it is inside '{0}', which cannot launch a kernel",
                     scope->getName().getStringRef());
  if (Error error = checkForm(matmul))
    return error;

  TileableOp tileable{matmul};
  MatmulProblem &problem = tileable.problem;
  llvm::copy(matmul.getStaticLoopRanges(), problem.extents.begin());
  std::array operands = {&problem.lhs, &problem.rhs, &problem.result};
  for (auto [value, map, operand] : llvm::zip_equal(
           op->getOperands(), matmul.getIndexingMapsArray(), operands))
    if (Error error = matchOperand(value, map, surroundings).moveInto(*operand))
      return error;

  if (matmul.hasPureBufferSemantics()) {
    if (overlapsItself(problem))
      return makeError("elements of its output share an address");
    for (Value input : matmul.getInputs())
      if (!surroundings.areSeparate(input, matmul.getOutputs()[0]))
        return makeError("its output may overlap an input");
  }
  foldFill(tileable);
  problem.hasInitialBuffer = matmul.hasPureTensorSemantics() && !tileable.fill;
  return tileable;
}
