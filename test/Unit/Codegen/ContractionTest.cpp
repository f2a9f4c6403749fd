//===- MatmulTest.cpp - Properties of random matmul kernels ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Cost/Counts.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "tilecast/Executor/Comparison.h"
#include "tilecast/Selection/Ranking.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir;
using namespace tilecast;

namespace {
/// Draws a matmul and a legal configuration from the test's seed, and applies
/// the one to a copy of the other.
class RandomMatmul : public testing::TestWithParam<unsigned> {
protected:
  void SetUp() override;

  int64_t draw(std::initializer_list<int64_t> choices) {
    return choices.begin()[random() % choices.size()];
  }
  std::string drawType(int64_t rows, int64_t columns, bool isInput = true);
  std::string drawFunction();
  Config drawConfig();

  static func::FuncOp getFunction(ModuleOp module) {
    return *module.getOps<func::FuncOp>().begin();
  }

  std::mt19937 random{GetParam()};
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Target target = cantFail(lookupTarget("h100"));
  OwningOpRef<ModuleOp> original;
  OwningOpRef<ModuleOp> tiled;
  MatmulSchedule schedule;
  /// The case in words, for a failure's message.
  std::string description;
};
} // namespace

std::string RandomMatmul::drawType(int64_t rows, int64_t columns,
                                   bool isInput) {
  std::string layout;
  if (int64_t kind = draw({0, 0, 0, 0, 1, 1, 2, 3}); kind == 1) {
    int64_t pitch = columns + draw({0, 1, 2, 4});
    layout = llvm::formatv(", strided<[{0}, 1], offset: {1}>", pitch,
                           draw({0, 1, 2, 4}));
  } else if (kind == 2) {
    layout = llvm::formatv(", strided<[1, {0}]>", rows);
  } else if (kind == 3 && isInput) {
    // The elements of an input may share addresses.
    int64_t rowStride = draw({0, 0, 1, 4});
    layout =
        llvm::formatv(", strided<[{0}, {1}]>", rowStride, draw({0, 1, 1, 2}));
  }
  return llvm::formatv("memref<{0}x{1}xf32{2}>", rows, columns, layout);
}

std::string RandomMatmul::drawFunction() {
  auto drawSize = [&] { return draw({1, 2, 7, 16, 20, 32, 34, 45, 64, 72}); };
  int64_t m = drawSize();
  int64_t n = drawSize();
  int64_t k = drawSize();
  bool swapsA = draw({0, 0, 1}) != 0;
  bool swapsB = draw({0, 0, 1}) != 0;
  std::string a = swapsA ? drawType(k, m) : drawType(m, k);
  std::string b = swapsB ? drawType(n, k) : drawType(k, n);
  std::string c = drawType(m, n, /*isInput=*/false);
  std::string fill;
  if (int64_t value = draw({-1, -1, 0, 3}); value >= 0)
    fill = llvm::formatv("%v = arith.constant {0}.0 : f32\n"
                         "linalg.fill ins(%v : f32) outs(%c : {1})",
                         value, c);
  return llvm::formatv(R"(func.func @f(%a: {0}, %b: {1}, %c: {2}) {{
    {3}
    linalg.matmul indexing_maps = [affine_map<(m, n, k) -> ({4})>,
        affine_map<(m, n, k) -> ({5})>, affine_map<(m, n, k) -> (m, n)>]
        ins(%a, %b : {0}, {1}) outs(%c : {2})
    return
  })",
                       a, b, c, fill, swapsA ? "k, m" : "m, k",
                       swapsB ? "n, k" : "k, n");
}

Config RandomMatmul::drawConfig() {
  Config config;
  for (int loop = 0; loop < 3; ++loop) {
    config.thread.push_back(draw({1, 2, 3, 4, 4, 6, 8, 8, 12}));
    config.warp.push_back(config.thread.back() * draw({1, 1, 2, 4, 8}));
    config.block.push_back(config.warp.back() * draw({1, 1, 1, 2, 3}));
  }
  if (draw({0, 1}) != 0)
    config.warp.clear();
  config.vector = draw({1, 2, 4, 4, 4, 8});
  config.stages = draw({1, 2, 2});
  return config;
}

void RandomMatmul::SetUp() {
  DialectRegistry registry;
  registry
      .insert<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect,
              linalg::LinalgDialect, LLVM::LLVMDialect, memref::MemRefDialect,
              scf::SCFDialect, vector::VectorDialect>();
  registerCostExternalModels(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();

  description = drawFunction();
  original = parseSourceString<ModuleOp>(description, &context);
  ASSERT_TRUE(original) << description;
  tiled = original->clone();
  TileableOp tileable = cantFail(
      matchTileable(*getFunction(*tiled).getOps<linalg::MatmulOp>().begin()));
  Config config;
  do
    config = drawConfig();
  while (errorToBool(
      scheduleMatmul(tileable.problem, config, target).moveInto(schedule)));
  llvm::raw_string_ostream(description) << '\n' << config;
  IRRewriter rewriter(&context);
  applyTiles(rewriter, {tileable, schedule});
  ASSERT_TRUE(succeeded(mlir::verify(*tiled))) << description;
}

TEST_P(RandomMatmul, ComputesWhatTheOpDoes) {
  exec::Comparison comparison = exec::compareFunctions(
      getFunction(*tiled), getFunction(*original), {GetParam()});
  ASSERT_FALSE(comparison.problem) << comparison.problem->message << '\n'
                                   << description;
  EXPECT_EQ(comparison.launches, 1U);
  EXPECT_GT(comparison.elements, 0U);
}

TEST_P(RandomMatmul, PlanCostsWhatItsIrDoes) {
  SCOPED_TRACE(description);
  auto sites = findLaunchSites(*tiled, findKernels(*tiled));
  ASSERT_EQ(sites.size(), 1U);
  FailureOr<KernelCost> analyzed = computeKernelCost(sites[0].kernel);
  ASSERT_TRUE(succeeded(analyzed));
  cost::Binding binding =
      cantFail(bindLaunch(analyzed->tree, sites[0].launch, target));

  cost::Totals ofIr = cost::computeTotals(analyzed->tree, binding);
  cost::Totals ofPlan =
      cost::computeTotals(plan::computeCostTree(planMatmul(schedule)), {});
  EXPECT_TRUE(ofIr.isExact());
  for (cost::Metric metric : cost::getMetrics())
    EXPECT_EQ(sym::toInt64(ofPlan.counts[metric]),
              sym::toInt64(ofIr.counts[metric]))
        << getName(metric).str();

  TimeModel model = cantFail(TimeModel::load("", target));
  Prediction fromIr = model.predict(analyzed->tree, binding, sites[0].launch);
  Prediction fromPlan = predict(schedule, model);
  ASSERT_TRUE(fromIr.isOk()) << fromIr.reason;
  for (const auto &[name, member] : getFeatureFields())
    EXPECT_EQ(fromPlan.features.*member, fromIr.features.*member) << name.str();
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomMatmul, testing::Range(0U, 150U));
