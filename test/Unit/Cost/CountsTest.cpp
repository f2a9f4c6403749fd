//===- CountsTest.cpp - Tests of totals on trees built by hand ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Cost/Summary.h"

#include "gmock/gmock.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::cost;
using testing::ElementsAre;

static Kernel makeKernel(int64_t threads, Item item) {
  Kernel kernel;
  kernel.block[0] = threads;
  kernel.body.items.push_back(std::move(item));
  return kernel;
}

static Totals getTotals(const Kernel &kernel, const Launch &launch = {}) {
  return computeTotals(kernel, cantFail(cost::bind(kernel, launch)));
}

static Step makeMatrixStep(unsigned group) {
  return {{Work{WorkKind::Matrix, 16, 4096, group}}};
}

TEST(Totals, ACollectiveOpCountsOnceForEachGroup) {
  auto countFlops = [](int64_t threads, unsigned group) {
    return getTotals(makeKernel(threads, makeMatrixStep(group)))
        .counts[Metric::TensorFlops];
  };
  EXPECT_EQ(countFlops(128, 32), 4 * 4096);
  EXPECT_EQ(countFlops(33, 32), 2 * 4096);
  EXPECT_EQ(countFlops(96, wholeBlock), 4096);
}

TEST(Totals, ACollectiveOpThatPartOfItsGroupReachesIsNoFact) {
  Kernel kernel = makeKernel(32, Branch());
  auto &branch = std::get<Branch>(kernel.body.items[0]);
  branch.condition = sym::isLess(kernel.getThreadId(0), 8);
  branch.taken.items.emplace_back(makeMatrixStep(32));
  EXPECT_EQ(getTotals(kernel).certainty[Metric::TensorFlops],
            Certainty::Estimate);
}

TEST(Totals, HalfBytesAddUpBeforeTheyAreRounded) {
  Access nibble;
  nibble.elementBits = 4;
  Totals totals = getTotals(makeKernel(7, Step{{}, {nibble}}));
  EXPECT_EQ(totals.counts[Metric::GlobalLoadBytes], 4);
  EXPECT_TRUE(totals.isExact());
}

TEST(Totals, OnlyTheCountsUnderAGuessAreInexact) {
  sym::Symbol trips =
      sym::getSymbol("trips", sym::SymbolKind::Unknown, sym::Range::atLeast(0));
  Loop loop{sym::getIndexBelow("i", trips), trips};
  loop.body.items.emplace_back(Step{{Work{WorkKind::FloatFma}}});
  Kernel kernel = makeKernel(2, loop);
  kernel.body.items.emplace_back(Step{{}, {Access()}});
  kernel.unknowns.push_back({trips, 10, Certainty::UpperBound});

  Totals totals = getTotals(kernel);
  EXPECT_EQ(totals.counts[Metric::Flops], 40);
  EXPECT_EQ(totals.certainty[Metric::Flops], Certainty::UpperBound);
  EXPECT_EQ(totals.certainty[Metric::GlobalLoadBytes], Certainty::Exact);
  EXPECT_THAT(totals.unknowns, ElementsAre("trips"));
  EXPECT_EQ(computeLaunchCounts(kernel)[Metric::Flops].str(), "4*trips");
  EXPECT_EQ(computeLaunchCounts(summarize(kernel)),
            computeLaunchCounts(kernel));
}

TEST(Totals, APremiseIsCheckedWhereItIsNeeded) {
  Kernel kernel = makeKernel(32, Step{{Work{WorkKind::FloatAdd}}});
  Expr thread = kernel.getThreadId(0);
  kernel.assumptions = {{thread - 1, sym::Range::atLeast(0)},
                        {thread * 8, {-128, 127}},
                        {thread, {3, 3}}};
  EXPECT_THAT(getTotals(kernel).caveats,
              ElementsAre("8*thread_id.x may overflow its type",
                          "thread_id.x - 1 may be below 0",
                          "thread_id.x is not always 3"));
  for (Assumption &assumption : kernel.assumptions)
    assumption.guard = sym::isEqual(thread, 3);
  EXPECT_TRUE(getTotals(kernel).isExact());
}

TEST(Specialize, KeepsWhatTheLaunchDoesNotGive) {
  sym::Symbol n = sym::getSymbol("n");
  sym::Symbol m = sym::getSymbol("m");
  Expr trips = sym::max(Expr(n) * m, 0);
  Kernel kernel = makeKernel(1, Loop{sym::getIndexBelow("i", trips), trips});
  kernel.numArguments = 2;
  kernel.parameters = {{n, Parameter::Source::Argument, 0},
                       {m, Parameter::Source::Argument, 1}};
  Launch launch;
  launch.arguments = {sym::Rational(3)};
  Kernel special = specialize(kernel, cantFail(cost::bind(kernel, launch)));
  EXPECT_EQ(std::get<Loop>(special.body.items[0]).count.str(), "max(3*m, 0)");
  EXPECT_EQ(special.parameters.size(), 1U);
  EXPECT_THAT(getTotals(kernel, launch).missing, ElementsAre("m"));
}
