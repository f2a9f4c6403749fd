//===- Softmax.cpp - A softmax as structured ops --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixups.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

void tilecast::expandSoftmax(linalg::SoftmaxOp op, bool inF64) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Location location = op.getLoc();
  auto type = dyn_cast<FloatType>(op.getInputOperandType().getElementType());
  if (!type || !op.hasPureBufferSemantics())
    return;
  FloatType wide = inF64 || type.getWidth() > 32 ? builder.getF64Type()
                                                 : builder.getF32Type();
  if (type.getWidth() > wide.getWidth())
    wide = type;

  unsigned axis = op.getDimension();
  AffineMap all = builder.getMultiDimIdentityMap(op.getInputOperandRank());
  AffineMap row = all.dropResult(axis);
  SmallVector<utils::IteratorType> parallel(all.getNumDims(),
                                            utils::IteratorType::parallel);
  SmallVector<utils::IteratorType> reducing = parallel;
  reducing[axis] = utils::IteratorType::reduction;
  SmallVector<OpFoldResult> rows =
      memref::getMixedSizes(builder, location, op.getInput());
  rows.erase(rows.begin() + axis);

  auto createRows = [&](double initial) {
    Value buffer = memref::AllocOp::create(builder, rows, wide);
    Value value =
        arith::ConstantOp::create(builder, builder.getFloatAttr(wide, initial));
    linalg::FillOp::create(builder, value, buffer);
    return buffer;
  };
  // `body` is given the input's element, widened, and then those of the others.
  auto createPass = [&](ValueRange statistics, Value output,
                        function_ref<Value(Value, ValueRange)> body) {
    bool isLast = output == op.getOutput();
    SmallVector<Value> inputs = {op.getInput()};
    llvm::append_range(inputs, statistics);
    SmallVector<AffineMap> maps = {all};
    maps.append(statistics.size(), row);
    maps.push_back(isLast ? all : row);
    // The callback is given `builder` itself, moved into the body.
    linalg::GenericOp::create(
        builder, location, inputs, output, maps, isLast ? parallel : reducing,
        [&](OpBuilder &, Location, ValueRange arguments) {
          Value x = convertScalarToDtype(builder, location, arguments[0], wide,
                                         /*isUnsignedCast=*/false);
          linalg::YieldOp::create(
              builder, convertScalarToDtype(builder, location,
                                            body(x, arguments.drop_front()),
                                            arguments.back().getType(),
                                            /*isUnsignedCast=*/false));
        });
  };
  auto getWeight = [&](Value x, Value peak) -> Value {
    return math::ExpOp::create(builder,
                               arith::SubFOp::create(builder, x, peak));
  };

  Value peaks = createRows(-INFINITY), sums = createRows(0);
  createPass({}, peaks, [&](Value x, ValueRange rest) {
    return arith::MaxNumFOp::create(builder, rest[0], x);
  });
  createPass(peaks, sums, [&](Value x, ValueRange rest) {
    return arith::AddFOp::create(builder, rest[1], getWeight(x, rest[0]));
  });
  createPass({peaks, sums}, op.getOutput(), [&](Value x, ValueRange rest) {
    return arith::DivFOp::create(builder, getWeight(x, rest[0]), rest[1]);
  });
  memref::DeallocOp::create(builder, peaks);
  memref::DeallocOp::create(builder, sums);
  op.erase();
}
