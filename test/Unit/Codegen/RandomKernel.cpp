//===- RandomKernel.cpp - What any generated kernel must satisfy ----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RandomKernel.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Codegen/Emit.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Cost/Counts.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "tilecast/Model/Model.h"

using namespace mlir;
using namespace tilecast;

static func::FuncOp getFunction(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

static llvm::Expected<TileableGroup> matchLastOp(ModuleOp module) {
  Operation *op = &*llvm::find_if(
      llvm::reverse(getFunction(module).front()),
      [](Operation &each) { return isLinalgComputation(&each); });
  return Matcher(op).match(op);
}

void RandomKernel::tile(StringRef source,
                        function_ref<Config(const Generator &)> drawConfig) {
  DialectRegistry registry;
  registry.insert<bufferization::BufferizationDialect, func::FuncDialect,
                  linalg::LinalgDialect, tensor::TensorDialect>();
  plan::getGeneratedDialects(registry);
  registerCostExternalModels(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();

  description = source;
  original = parseSourceString<ModuleOp>(source, &context);
  ASSERT_TRUE(original) << description;
  planned = original->clone();
  llvm::Expected<TileableGroup> group = matchLastOp(*planned);
  ASSERT_TRUE(bool(group)) << toString(group.takeError()) << description;
  std::unique_ptr<Generator> generator =
      createGenerator(group->problem, target);
  Config config;
  do
    config = drawConfig(*generator);
  while (errorToBool(generator->check(config).moveInto(outlines)));
  llvm::raw_string_ostream(description) << '\n' << config;
  program = generator->plan(config);

  tiled = original->clone();
  IRRewriter rewriter(&context);
  applyTiles(rewriter, ConfiguredGroup{cantFail(matchLastOp(*tiled)), config},
             target);
  ASSERT_TRUE(succeeded(mlir::verify(*tiled))) << description;
}

void RandomKernel::expectSameResults() {
  exec::Options options;
  options.subgroupSize = target.warpSize;
  exec::Comparison comparison = exec::compareFunctions(
      getFunction(*tiled), getFunction(*original), inputs, options);
  ASSERT_FALSE(comparison.problem) << comparison.problem->message << '\n'
                                   << description;
  EXPECT_EQ(comparison.launches, outlines.size()) << description;
  EXPECT_GT(comparison.elements, 0U);
}

void RandomKernel::expectOutlinedResources() {
  SCOPED_TRACE(description);
  ASSERT_EQ(outlines.size(), program.launches.size());
  for (auto [outline, plan] : llvm::zip_equal(outlines, program.launches)) {
    const Resources &resources = outline.resources;
    EXPECT_EQ(resources.sharedBytes, plan.sharedBytes);
    EXPECT_EQ(resources.threads, plan.launch.block[0].getInt64());
    for (auto [typical, size] : llvm::zip(resources.grid, plan.launch.grid))
      EXPECT_EQ(typical, size.getInt64().value_or(typical));
  }
}

void RandomKernel::expectSameCost() {
  SCOPED_TRACE(description);
  TimeModel model = cantFail(TimeModel::load("", target));
  auto sites = findLaunchSites(*tiled, findKernels(*tiled));
  ASSERT_EQ(sites.size(), program.launches.size());
  for (auto [site, plan] : llvm::zip_equal(sites, program.launches)) {
    FailureOr<KernelCost> analyzed = computeKernelCost(site.kernel);
    ASSERT_TRUE(succeeded(analyzed));
    cost::Binding binding =
        cantFail(bindLaunch(analyzed->tree, site.launch, target));

    cost::Kernel tree = plan::computeCostTree(plan);
    cost::Totals ofIr = cost::computeTotals(analyzed->tree, binding);
    cost::Totals ofPlan = cost::computeTotals(tree, {});
    EXPECT_TRUE(ofIr.isExact());
    for (cost::Metric metric : cost::getMetrics())
      EXPECT_EQ(sym::toInt64(ofPlan.counts[metric]),
                sym::toInt64(ofIr.counts[metric]))
          << getName(metric).str();

    Prediction fromIr = model.predict(analyzed->tree, binding, site.launch);
    cost::Launch launch;
    launch.dynamicSharedBytes = plan.sharedBytes;
    Prediction fromPlan = model.predict(tree, {}, launch);
    ASSERT_TRUE(fromIr.isOk()) << fromIr.reason;
    for (const auto &[name, member] : getFeatureFields())
      EXPECT_EQ(fromPlan.features.*member, fromIr.features.*member)
          << name.str();
  }
}
