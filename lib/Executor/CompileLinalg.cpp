//===- CompileLinalg.cpp - Bytecode for linalg ops ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecast::exec;

static FailureOr<Regs> computeLoopSizes(Compiler &c, linalg::LinalgOp op) {
  SmallVector<std::optional<Reg>> sizes(op.getNumLoops());
  for (auto [operand, map] :
       llvm::zip(op->getOperands(), op.getIndexingMapsArray())) {
    if (isa<VectorType>(operand.getType()) || map.getNumSymbols() != 0)
      return c.refuse("vector operands and symbols are not supported");
    for (auto [position, expr] : llvm::enumerate(map.getResults())) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      if (!dim)
        continue;
      Reg own = c.getView(operand).sizes[position];
      std::optional<Reg> &size = sizes[dim.getPosition()];
      if (size)
        c.require(c.compute(Opcode::Equal, *size, own),
                  "the operands disagree on the size of loop " +
                      Twine(dim.getPosition()));
      else
        size = own;
    }
  }
  if (llvm::is_contained(sizes, std::nullopt))
    return c.refuse("its operands do not give the size of every loop");
  return llvm::map_to_vector<4>(sizes, [](auto size) { return *size; });
}

namespace {
/// An output that is a sum or a product, and is kept in a double meanwhile.
struct WideSum {
  Opcode opcode;
  Format format;
  /// What each iteration contributes.
  Value term;
  Reg total = Zero;
};
} // namespace

static std::optional<WideSum> matchNarrowSum(linalg::LinalgOp op,
                                             OpOperand &output) {
  Operation *combiner =
      op.getMatchingYieldValue(&output)->get().getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::MulFOp>(combiner) ||
      !isa<FloatType>(combiner->getResult(0).getType()))
    return std::nullopt;
  Value sum = op.getMatchingBlockArgument(&output);
  Format format = Format::get(sum.getType());
  if (format.bits >= 32 || !sum.hasOneUse() || *sum.user_begin() != combiner)
    return std::nullopt;
  return WideSum{isa<arith::AddFOp>(combiner) ? Opcode::AddF : Opcode::MulF,
                 format,
                 combiner->getOperand(1 - sum.use_begin()->getOperandNumber())};
}

static LogicalResult compile(Compiler &c, linalg::LinalgOp op) {
  FailureOr<Regs> sizes = computeLoopSizes(c, op);
  if (failed(sizes))
    return failure();
  Regs indices(sizes->size(), Zero);
  auto locate = [&](OpOperand &operand) {
    return c.applyMap(op.getMatchingIndexingMap(&operand), indices);
  };
  auto load = [&](OpOperand &operand) {
    if (!isa<MemRefType>(operand.get().getType()))
      return c.get(operand.get());
    return emitLoad(c, operand.get(), locate(operand));
  };
  auto emitLoops = [&](ArrayRef<unsigned> loops, Compiler::Body body) {
    return c.emitNest(
        llvm::map_to_vector(loops, [&](unsigned i) { return (*sizes)[i]; }),
        [&](ArrayRef<Reg> positions) {
          for (auto [loop, position] : llvm::zip(loops, positions))
            indices[loop] = position;
          return body();
        });
  };

  // Outputs stay in registers over the loops that do not index them, which
  // nearly halves the time of a matmul. A kernel's accesses are counted, so
  // there each iteration makes its own. Those loops move inwards only if that
  // keeps the order in which each element is updated.
  auto indexesOutput = [&](unsigned loop) {
    return llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
      return op.getMatchingIndexingMap(&output).isFunctionOfDim(loop);
    });
  };
  bool mayReorder = llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &out) {
    AffineMap map = op.getMatchingIndexingMap(&out);
    return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
           llvm::all_of(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
             return map.isFunctionOfDim(loop) == indexesOutput(loop);
           });
  });
  SmallVector<unsigned> outer, inner;
  for (unsigned loop : llvm::reverse(llvm::seq(op.getNumLoops()))) {
    bool isInner =
        !c.isKernel && !indexesOutput(loop) && (mayReorder || outer.empty());
    SmallVector<unsigned> &loops = isInner ? inner : outer;
    loops.insert(loops.begin(), loop);
  }

  Regs outputs;
  SmallVector<std::optional<WideSum>> sums(op.getNumDpsInits());
  auto emitPoint = [&] {
    ArrayRef<Reg> rest = outputs;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      Value argument = op.getMatchingBlockArgument(operand);
      if (op.isDpsInit(operand) && !inner.empty()) {
        c.setAll(argument, rest);
        rest = rest.drop_front(c.get(argument).size());
      } else if (!argument.use_empty()) {
        c.set(argument, load(*operand));
      }
    }
    op->walk([&](linalg::IndexOp index) {
      if (index->getParentOp() == op)
        c.set(index, indices[index.getDim()]);
    });
    FailureOr<Regs> yielded = c.compileRegion(op->getRegion(0));
    if (failed(yielded))
      return failure();
    for (std::optional<WideSum> &sum : sums)
      if (sum)
        c.move(sum->total, c.compute(sum->opcode, doubleFormat, sum->total,
                                     c.compute(Opcode::ToDouble, sum->format,
                                               c.getScalar(sum->term))));
    if (inner.empty())
      outputs = *yielded;
    else
      c.move(outputs, *yielded);
    return success();
  };
  return emitLoops(outer, [&] {
    for (auto [output, sum] : llvm::zip(op.getDpsInitsMutable(), sums)) {
      if (inner.empty())
        break;
      outputs.append(load(output));
      if (c.compilation.options.widensSums)
        sum = matchNarrowSum(op, output);
      if (!sum)
        continue;
      sum->total = c.addRegister();
      c.move(sum->total,
             c.compute(Opcode::ToDouble, sum->format, outputs.back()));
    }
    if (failed(emitLoops(inner, emitPoint)))
      return failure();
    ArrayRef<Reg> rest = outputs;
    for (auto [output, sum] : llvm::zip(op.getDpsInitsMutable(), sums)) {
      size_t count = c.get(op.getMatchingYieldValue(&output)->get()).size();
      Regs value(rest.take_front(count));
      rest = rest.drop_front(count);
      if (sum)
        value = {c.compute(Opcode::FromDouble, sum->format, sum->total)};
      emitStore(c, value, output.get(), locate(output));
    }
    return success();
  });
}

/// Computes in doubles, and rounds once.
static LogicalResult compile(Compiler &c, linalg::SoftmaxOp op) {
  Format format = Format::get(op.getInput().getType());
  if (!isa<FloatType>(op.getInputOperandType().getElementType()))
    return c.refuse("its elements are not floats");
  Regs sizes = c.getView(op.getInput()).sizes;
  for (auto [size, other] : llvm::zip(sizes, c.getView(op.getOutput()).sizes))
    c.require(c.compute(Opcode::Equal, size, other),
              "the operands are of different shapes");
  Reg length = std::exchange(sizes[op.getDimension()], c.getConstant(1));
  ArrayRef<MathFunction> functions = getMathFunctions();
  Reg exp = c.getConstant(llvm::find_if(functions,
                                        [](const MathFunction &f) {
                                          return f.opName == "math.exp";
                                        }) -
                          functions.begin());

  return c.emitNest(sizes, [&](ArrayRef<Reg> row) {
    Regs indices(row);
    auto forEachElement = [&](function_ref<void(Reg)> visit) {
      (void)c.emitNest(length, [&](ArrayRef<Reg> position) {
        indices[op.getDimension()] = position.front();
        visit(c.compute(Opcode::ToDouble, format,
                        emitLoad(c, op.getInput(), indices).front()));
        return success();
      });
    };
    Reg peak = c.addRegister(), sum = c.addRegister();
    c.move({peak, sum},
           {c.getConstant(doubleFormat.fromDouble(-INFINITY)), Zero});
    auto getWeight = [&](Reg x) {
      ++c.getCounts().specialOps;
      return c.compute(Opcode::MathF, doubleFormat,
                       c.combine(Opcode::SubF, doubleFormat, x, peak), Zero,
                       exp);
    };
    forEachElement([&](Reg x) {
      c.move(peak, c.combine(Opcode::MaxNumF, doubleFormat, peak, x));
    });
    forEachElement([&](Reg x) {
      c.move(sum, c.combine(Opcode::AddF, doubleFormat, sum, getWeight(x)));
    });
    forEachElement([&](Reg x) {
      Reg share = c.combine(Opcode::DivF, doubleFormat, getWeight(x), sum);
      emitStore(c, c.compute(Opcode::FromDouble, format, share), op.getOutput(),
                indices);
    });
    return success();
  });
}

Compiled tilecast::exec::compileLinalg(Compiler &c, Operation *op) {
  return TypeSwitch<Operation *, Compiled>(op)
      .Case<linalg::LinalgOp, linalg::SoftmaxOp>(
          [&](auto op) { return compile(c, op); })
      // The op around it has set its value.
      .Case([](linalg::IndexOp) { return success(); })
      .Default(std::nullopt);
}
