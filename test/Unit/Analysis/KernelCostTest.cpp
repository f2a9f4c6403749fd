//===- KernelCostTest.cpp - Tests of what counts do not show --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Analysis/KernelCost.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Cost/Summary.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace tilecast;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {
class KernelCostTest : public testing::Test {
protected:
  KernelCostTest()
      : handler(&context, [this](Diagnostic &d) { errors += d.str(); }) {
    DialectRegistry registry;
    registry
        .insert<arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
                gpu::GPUDialect, memref::MemRefDialect, scf::SCFDialect>();
    registerCostExternalModels(registry);
    context.appendDialectRegistry(registry);
    context.allowUnregisteredDialects();
  }

  SmallVector<KernelRef> parse(const std::string &text) {
    module = parseSourceString<ModuleOp>(text, &context);
    return module ? findKernels(*module) : SmallVector<KernelRef>();
  }

  /// Analyses a kernel with `body`, in a module with `functions`. The tree has
  /// no name if that fails.
  cost::Kernel analyze(const std::string &arguments, const std::string &body,
                       const std::string &functions = "") {
    SmallVector<KernelRef> kernels =
        parse("gpu.module @m {" + functions + " gpu.func @k(" + arguments +
              ") kernel { %c0 = arith.constant 0 : index\n"
              "%c1 = arith.constant 1 : index\n" +
              body + "\ngpu.return } }");
    if (kernels.empty())
      return {};
    return computeKernelCost(kernels.front()).value_or(KernelCost()).tree;
  }

  MLIRContext context;
  std::string errors;
  ScopedDiagnosticHandler handler;
  OwningOpRef<ModuleOp> module;
};
} // namespace

static std::vector<std::string> getAddresses(const cost::Body &body) {
  std::vector<std::string> addresses;
  for (const cost::Item &item : body.items)
    if (const auto *step = std::get_if<cost::Step>(&item))
      for (const cost::Access &access : step->accesses)
        addresses.push_back(access.offsetBytes.value_or(-1).str());
  return addresses;
}

TEST_F(KernelCostTest, FollowsAddressesThroughViews) {
  cost::Kernel kernel = analyze("%a: memref<8x?xf16>, %b: memref<64xi8>", R"(
    %t = gpu.thread_id x
    memref.load %a[%t, %c1] : memref<8x?xf16>
    %row = memref.subview %a[3, 4] [1, 5] [1, 2]
        : memref<8x?xf16> to memref<5xf16, strided<[2], offset: ?>>
    memref.load %row[%t] : memref<5xf16, strided<[2], offset: ?>>
    %c16 = arith.constant 16 : index
    %floats = memref.view %b[%c16][] : memref<64xi8> to memref<3x4xf32>
    %turned = memref.transpose %floats (i, j) -> (j, i)
        : memref<3x4xf32> to memref<4x3xf32, strided<[1, 4]>>
    memref.load %turned[%c1, %t] : memref<4x3xf32, strided<[1, 4]>>)");
  EXPECT_THAT(getAddresses(kernel.body),
              ElementsAre("2*arg0.dim1*thread_id.x + 2",
                          "6*arg0.dim1 + 4*thread_id.x + 8",
                          "16*thread_id.x + 20"));
}

TEST_F(KernelCostTest, AGatherDependsOnTheLoadOfItsIndex) {
  cost::Kernel kernel = analyze("%a: memref<?xf32>, %p: memref<?xindex>", R"(
    %t = gpu.thread_id x
    %next = arith.addi %t, %c1 : index
    %i = memref.load %p[%next] : memref<?xindex>
    memref.load %a[%i] : memref<?xf32>)");
  ASSERT_EQ(kernel.body.items.size(), 2U);
  const auto &index = std::get<cost::Step>(kernel.body.items[0]);
  const auto &gather = std::get<cost::Step>(kernel.body.items[1]);
  EXPECT_THAT(index.operands, ElementsAre());
  EXPECT_THAT(gather.operands, ElementsAre(index.result));
  EXPECT_THAT(getAddresses(kernel.body)[1], HasSubstr("data"));
}

TEST_F(KernelCostTest, ASummaryHasNoLoopCounter) {
  cost::Summary summary = cost::summarize(analyze("%n: index, %x: f32", R"(
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %i step %c1 { arith.addf %x, %x : f32 }
    })"));
  ASSERT_EQ(summary.root.getNumChildLoops(), 1U);
  const cost::SummaryNode &inner = summary.root.children[0].children[0];
  EXPECT_EQ(inner.id, 1U);
  EXPECT_EQ(inner.level, 2U);
  EXPECT_TRUE(inner.isPerThread);
  EXPECT_THAT(inner.count.getSymbols(),
              ElementsAre(summary.parameters[0].symbol));
  EXPECT_EQ(inner.count.substitute(summary.parameters[0].symbol, 10), 45);
}

TEST_F(KernelCostTest, ALoopThatAlwaysWrapsIsNoFact) {
  cost::Kernel kernel = analyze("", R"(
    %start = arith.constant 100 : i8
    %step = arith.constant 50 : i8
    %end = arith.constant 120 : i8
    scf.while (%i = %start) : (i8) -> i8 {
      %go = arith.cmpi slt, %i, %end : i8
      scf.condition(%go) %i : i8
    } do {
    ^bb0(%i: i8):
      %next = arith.addi %i, %step : i8
      scf.yield %next : i8
    })");
  EXPECT_EQ(getCertainty(cost::summarize(kernel)), cost::Certainty::Estimate);
}

TEST_F(KernelCostTest, NamesKernelsApart) {
  std::string launch = R"(
    gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
        threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) { gpu.terminator })";
  SmallVector<KernelRef> kernels =
      parse("gpu.module @a { gpu.func @k() kernel { gpu.return } }"
            "gpu.module @b { gpu.func @k() kernel { gpu.return } }"
            "func.func private @f_kernel_0()"
            "func.func @f(%n: index) {" +
            launch + launch + "\nreturn }");
  EXPECT_EQ(toString(lookupKernel(kernels, "k").takeError()),
            "no kernel 'k'; the input has: a::k, b::k, f_kernel, f_kernel_1");
}

TEST_F(KernelCostTest, RefusesDeepNesting) {
  std::string body;
  for (int i = 0; i < 1025; ++i)
    body = "scf.if %c {" + body + "}";
  EXPECT_EQ(analyze("%c: i1", body).name, "");
  EXPECT_EQ(errors, "loops, branches and calls are nested more than 1024 deep");
}

TEST_F(KernelCostTest, RefusesCallsThatMultiply) {
  std::string functions = "func.func @f0() { return }";
  for (int i = 1; i <= 60; ++i)
    functions += llvm::formatv("func.func @f{0}() {{ func.call @f{1}() : () -> "
                               "() func.call @f{1}() : () -> () return }",
                               i, i - 1);
  EXPECT_EQ(analyze("", "func.call @f60() : () -> ()", functions).name, "");
  EXPECT_THAT(errors, HasSubstr("more than 2000000 ops"));
}

TEST_F(KernelCostTest, GivesUpOnAnExpressionThatKeepsGrowing) {
  std::string body = "%v0 = arith.addi %n, %m : index\n";
  for (int i = 0; i < 100; ++i)
    body +=
        llvm::formatv("%v{0} = arith.muli %v{1}, %v{1} : index\n", i + 1, i);
  cost::Kernel kernel = analyze("%n: index, %m: index",
                                body + "scf.for %i = %c0 to %v100 step %c1 {}");
  ASSERT_EQ(kernel.unknowns.size(), 1U);
  EXPECT_EQ(kernel.unknowns[0].symbol.getName(), "loop0.trips");
}

TEST_F(KernelCostTest, RefusesAHintOnASwitch) {
  analyze("%n: index", R"(scf.index_switch %n {tilecast.expected_taken = 0.9}
                          default { scf.yield })");
  EXPECT_THAT(errors, HasSubstr("cannot say which case of a switch is taken"));
}

TEST_F(KernelCostTest, RefusesABadHint) {
  analyze("%x: f32", R"(
    %c = arith.cmpf uno, %x, %x : f32
    scf.if %c {} {tilecast.expected_taken = 1.5})");
  EXPECT_EQ(errors, "'tilecast.expected_taken' must be a number from 0 to 1");
}
