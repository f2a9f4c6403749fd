//===- ScalarTest.cpp - Scalar ops against MLIR's own folders -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "tilecast/Executor/Executor.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir;
using namespace tilecast::exec;

namespace {

class ScalarTest : public testing::Test {
protected:
  ScalarTest() {
    context.loadDialect<arith::ArithDialect, func::FuncDialect,
                        math::MathDialect, ub::UBDialect>();
  }

  /// Bits that are often those of a number at the edge of its type.
  APInt drawBits(unsigned width) {
    uint64_t small = random() % 5;
    switch (random() % 6) {
    case 0:
      return APInt(64, small - 2).trunc(width);
    case 1:
      return APInt::getSignedMinValue(width) + (small - 2);
    case 2:
      return APInt(64, random() % width).trunc(width);
    default:
      return APInt(64, random()).trunc(width);
    }
  }

  /// Runs `op`, which takes %a and %b of `from` and gives a `to`, on random
  /// operands, and compares it with what the op folds to.
  void compareWithFolder(const std::string &op, StringRef from, StringRef to) {
    std::string text = llvm::formatv(
        "func.func @f(%a: {1}, %b: {1}) -> {2} {{\n%r = {0}\nreturn %r : {2} }",
        op, from, to);
    auto module = parseSourceString<ModuleOp>(text, &context);
    ASSERT_TRUE(module) << text;
    auto function = cast<func::FuncOp>(module->getBody()->front());
    Operation &operation = function.front().front();
    unsigned numFolded = 0;
    for (unsigned trial = 0; trial < 100; ++trial) {
      std::vector<Array> arguments;
      SmallVector<Attribute> operands;
      for (Type type : function.getArgumentTypes()) {
        APInt bits = drawBits(type.getIntOrFloatBitWidth());
        arguments.push_back(cantFail(Array::get(type, {}, 8)));
        arguments.back().setBits(0, bits.getSExtValue());
        if (auto real = dyn_cast<FloatType>(type))
          operands.push_back(
              FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits)));
        else
          operands.push_back(IntegerAttr::get(type, bits));
      }
      SmallVector<OpFoldResult> folded;
      if (failed(operation.fold(
              ArrayRef(operands).take_front(operation.getNumOperands()),
              folded)) ||
          folded.empty())
        continue;
      Attribute expected = dyn_cast<Attribute>(folded.front());
      if (!expected)
        expected = operands[cast<BlockArgument>(cast<Value>(folded.front()))
                                .getArgNumber()];
      Execution run = runFunction(function, arguments);
      // Some folders give a value to a division by zero.
      if (run.problem && run.problem->kind == Problem::Kind::Fault)
        continue;
      ASSERT_FALSE(run.problem) << run.problem->message;
      ++numFolded;

      const Array &result = run.results.front();
      auto real = dyn_cast<FloatAttr>(expected);
      bool isEqual = false;
      if (real && real.getValue().isNaN())
        isEqual = std::isnan(result.getFloat(0));
      else
        isEqual =
            result.getBits(0) == (real ? real.getValue().bitcastToAPInt()
                                       : cast<IntegerAttr>(expected).getValue())
                                     .getSExtValue();
      ASSERT_TRUE(isEqual) << op << " on " << debugString(operands[0]) << ", "
                           << debugString(operands[1]) << " gives the bits "
                           << result.getBits(0) << ", not "
                           << debugString(expected);
    }
    EXPECT_GT(numFolded, 0U) << op;
  }

  void compareCast(const std::string &op, const std::string &from,
                   const std::string &to) {
    compareWithFolder("arith." + op + " %a : " + from + " to " + to, from, to);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::mt19937_64 random;
};

} // namespace

TEST_F(ScalarTest, IntegersWrapAtEveryWidth) {
  for (std::string type : {"i4", "i8", "i16", "i24", "i32", "i63", "i64"}) {
    for (std::string op :
         {"addi",  "subi",  "muli",      "andi",      "ori",
          "xori",  "shli",  "shrsi",     "shrui",     "minsi",
          "minui", "maxsi", "maxui",     "divsi",     "divui",
          "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"})
      compareWithFolder("arith." + op + " %a, %b : " + type, type, type);
    for (std::string op : {"absi", "ctlz", "cttz", "ctpop"})
      compareWithFolder("math." + op + " %a : " + type, type, type);
    for (std::string predicate :
         {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"})
      compareWithFolder("arith.cmpi " + predicate + ", %a, %b : " + type, type,
                        "i1");
  }
}

TEST_F(ScalarTest, FloatsRoundCorrectly) {
  for (std::string type : {"f8E5M2", "f16", "bf16", "f32", "f64"}) {
    for (std::string op :
         {"addf", "subf", "mulf", "divf", "remf", "minimumf", "maximumf"})
      compareWithFolder("arith." + op + " %a, %b : " + type, type, type);
    compareWithFolder("arith.negf %a : " + type, type, type);
    for (std::string predicate :
         {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq",
          "ugt", "uge", "ult", "ule", "une", "uno", "true"})
      compareWithFolder("arith.cmpf " + predicate + ", %a, %b : " + type, type,
                        "i1");
  }
}

TEST_F(ScalarTest, Casts) {
  for (std::string narrow : {"i1", "i8", "i24"}) {
    compareCast("extsi", narrow, "i32");
    compareCast("extui", narrow, "i32");
    compareCast("trunci", "i64", narrow);
  }
  for (std::string real : {"f16", "bf16", "f32", "f64"})
    for (std::string op : {"sitofp", "uitofp"})
      for (std::string integer : {"i8", "i32", "i64"})
        compareCast(op, integer, real);
  compareCast("fptosi", "f16", "i32");
  compareCast("fptoui", "f16", "i16");
  compareCast("extf", "f16", "f32");
  compareCast("extf", "bf16", "f64");
  compareCast("bitcast", "i32", "f32");
}

TEST_F(ScalarTest, EveryHalfConvertsAsInAPFloat) {
  for (FloatType type : {FloatType(Float16Type::get(&context)),
                         FloatType(BFloat16Type::get(&context))}) {
    Array array = cantFail(Array::get(type, {}, 2));
    const llvm::fltSemantics &semantics = type.getFloatSemantics();
    for (unsigned bits = 0; bits < 0xffff; ++bits) {
      double value = APFloat(semantics, APInt(16, bits)).convertToDouble();
      double next = APFloat(semantics, APInt(16, bits + 1)).convertToDouble();
      if (!std::isfinite(value))
        continue;
      array.setBits(0, bits);
      ASSERT_EQ(array.getFloat(0), value);
      // The tie with its neighbour, and the doubles on either side of that.
      double tie = std::isfinite(next) ? (value + next) / 2 : value * 1.003;
      for (double near : {value, tie, std::nextafter(tie, value),
                          std::nextafter(tie, next)}) {
        APFloat expected(near);
        bool losesInfo = false;
        expected.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
        array.setFloat(0, near);
        ASSERT_EQ(array.getBits(0), expected.bitcastToAPInt().getSExtValue());
      }
    }
  }
}
