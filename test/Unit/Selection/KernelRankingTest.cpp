//===- KernelRankingTest.cpp - Tests of ranking a caller's kernels --------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/KernelRanking.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace tilecast;
using testing::HasSubstr;

namespace {
/// A launch of a block for each `threads` elements, with a loop in which each
/// thread does its work `trips` times.
std::string getFunction(StringRef name, int threads, StringRef trips,
                        StringRef attributes = "", int sharedBytes = 0) {
  return llvm::formatv(R"(
    func.func @{0}(%a: memref<?xf32>, %counts: memref<?xindex>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %threads = arith.constant {1} : index
      %bytes = arith.constant {4} : i32
      %n = memref.dim %a, %c0 : memref<?xf32>
      %blocks = arith.divui %n, %threads : index
      gpu.launch blocks(%x, %y, %z) in (%gx = %blocks, %gy = %c1, %gz = %c1)
          threads(%i, %j, %k) in (%bx = %threads, %by = %c1, %bz = %c1)
          dynamic_shared_memory_size %bytes {{
        %id = gpu.global_id x
        %data = memref.load %counts[%id] : memref<?xindex>
        scf.for %trip = %c0 to {2} step %c1 {{
          %old = memref.load %a[%id] : memref<?xf32>
          %new = arith.mulf %old, %old : f32
          memref.store %new, %a[%id] : memref<?xf32>
        } {3}
        gpu.terminator
      }
      return
    })",
                       name, threads, trips, attributes, sharedBytes);
}

class KernelRankingTest : public testing::Test {
protected:
  KernelRankingTest() {
    DialectRegistry registry;
    registry.insert<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
    registerCostExternalModels(registry);
    context.appendDialectRegistry(registry);
    module = parseSourceString<ModuleOp>(
        getFunction("wide", 256, "%c1") + getFunction("narrow", 2, "%c1") +
            getFunction("data", 256, "%data") +
            getFunction("hint", 256, "%data",
                        "{tilecast.expected_trips = \"many\"}") +
            getFunction("shared", 256, "%c1", "", 1 << 20),
        &context);
  }

  KernelLaunch getLaunch(StringRef function) {
    return {findKernels(module->lookupSymbol(function)).front().op};
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  TimeModel model =
      cantFail(TimeModel::load("", cantFail(lookupTarget("h100"))));
  KernelProblem problem{
      {cost::BufferArgument{{1 << 22}}, cost::BufferArgument{{1 << 22}}}};
};

TEST_F(KernelRankingTest, AddsLaunchesAndBreaksTiesByName) {
  KernelLaunch wide = getLaunch("wide");
  std::vector<KernelCandidate> candidates = {{"narrow", {getLaunch("narrow")}},
                                             {"twice", {wide, wide}},
                                             {"b", {wide}},
                                             {"a", {wide}}};
  for (int round = 0; round < 2; ++round) {
    KernelRanking ranking = cantFail(rankKernels(problem, candidates, model));
    std::string order;
    for (const KernelRanking::Ranked &ranked : ranking.ranked)
      order += candidates[ranked.index].name + " ";
    ASSERT_EQ(order, "a b twice narrow ");
    EXPECT_EQ(ranking.ranked[2].timeUs, 2 * ranking.ranked[0].timeUs);
    EXPECT_EQ(ranking.ranked[2].launches.size(), 2U);
    std::reverse(candidates.begin(), candidates.end());
  }
}

TEST_F(KernelRankingTest, NamesWhatItAssumes) {
  KernelRanking ranking = cantFail(rankKernels(
      problem, {{"data", {getLaunch("data")}}, {"wide", {getLaunch("wide")}}},
      model));
  for (const KernelRanking::Ranked &ranked : ranking.ranked)
    EXPECT_EQ(ranked.assumed.empty(), ranked.index == 1);
}

TEST_F(KernelRankingTest, SaysWhyItRejects) {
  KernelLaunch unbound = getLaunch("wide"), contrary = unbound;
  unbound.launch.arguments.resize(2);
  contrary.launch.block[0] = 128;
  std::vector<KernelCandidate> candidates = {
      {"shared memory", {getLaunch("shared")}},
      {"expected_trips", {getLaunch("hint")}},
      {"no value for", {unbound}},
      {"128", {contrary}},
      {"no launch", {}},
      {"null", {{}}},
      {"neither", {{*module}}}};
  std::string error =
      toString(rankKernels(problem, candidates, model).takeError());
  EXPECT_THAT(error, HasSubstr("no candidate can run on h100"));
  EXPECT_THAT(error, HasSubstr("no launch: it has no launch"));
  EXPECT_EQ(toString(rankKernels(problem, {}, model).takeError()),
            "there is no candidate");

  candidates.push_back({"wide", {getLaunch("wide")}});
  KernelRanking ranking = cantFail(rankKernels(problem, candidates, model));
  EXPECT_EQ(ranking.rejected.size(), candidates.size() - 1);
  for (const auto &[index, reason] : ranking.rejected)
    EXPECT_THAT(reason, HasSubstr(candidates[index].name));
}
} // namespace
