//===- ModelTest.cpp - Tests of predictions and model files ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"
#include "tilecast/Model/FittedModel.h"

#include "gmock/gmock.h"

using namespace tilecast;
using namespace tilecast::model;
using test::KernelBuilder;
using testing::HasSubstr;

static void addCopy(KernelBuilder &k) {
  k.store(k.addBuffer(1 << 28), k.global,
          k.load(k.addBuffer(1 << 28), k.global));
}

TEST(Waves, GivesOneDnnsFigures) {
  const double shape[] = {1, 1, 2, 1};
  EXPECT_DOUBLE_EQ(WavesFormula::computeIterations(shape, 16, 1), 25.5);
  EXPECT_DOUBLE_EQ(WavesFormula::computeIterations(shape, 16, 1.25), 37.1875);
  EXPECT_DOUBLE_EQ(WavesFormula::computeIterations(shape, 128, 7.5),
                   1092.46875);
}

TEST(Model, ALargeCopyRunsAtAboutTheDramRate) {
  KernelBuilder k(1 << 20, 256);
  addCopy(k);
  double nominalUs = 0x1p31 / 3352e3;
  for (const char *kind : {"hybrid", "linear", "waves", "stream-k"}) {
    EXPECT_GT(k.predict(kind).timeUs, nominalUs * 0.8) << kind;
    EXPECT_LT(k.predict(kind).timeUs, nominalUs * 3) << kind;
  }
  EXPECT_EQ(k.predict().resources.front().name, "dram");
  EXPECT_DOUBLE_EQ(k.predict().waves, 0x1p20 / (132 * 8));
  EXPECT_GT(k.predict("", "l4").timeUs, 5 * k.predict().timeUs);

  TimeModel model = cantFail(TimeModel::load("", getBuiltinTargets().front()));
  EXPECT_NEAR(model.computeExtraPassUs(0x1p31) / nominalUs, 1.15, 0.25);
  EXPECT_NEAR(model.computeExtraPassUs(0), 1.5, 1);
}

TEST(Model, PredictsOnEveryTarget) {
  KernelBuilder k(1000, 96);
  addCopy(k);
  for (const Target &target : getBuiltinTargets()) {
    double time = k.predict("", target.name).timeUs;
    EXPECT_TRUE(time > 0.5 && time < 20) << target.name << ": " << time;
  }
}

TEST(Model, RanksLinesByCost) {
  KernelBuilder k(1000, 256);
  k.kernel.files = {"kernel.mlir"};
  unsigned buffer = k.addBuffer(1 << 28);
  k.line = 3;
  k.load(buffer, k.global);
  k.line = 7;
  k.load(buffer, k.global * 32);
  Prediction prediction = k.predict();
  ASSERT_EQ(prediction.lines.size(), 2u);
  EXPECT_EQ(prediction.lines[0].line, 7u);
  EXPECT_GT(prediction.lines[0].share, 0.8);
}

TEST(Model, NeedsCountsButNotAddresses) {
  KernelBuilder k(1, 32);
  k.load(k.addBuffer(1), k.thread * sym::getSymbol("pitch"));
  EXPECT_TRUE(k.predict().isOk());
  k.loop(sym::getSymbol("n"), [](const sym::Expr &) {});
  EXPECT_EQ(k.predict().status, PredictionStatus::Unbound);
  EXPECT_EQ(k.predict().reason, "no value for n");
}

TEST(Model, RefusesWhatCannotRun) {
  KernelBuilder k(1, 2048);
  EXPECT_EQ(k.predict().status, PredictionStatus::Unlaunchable);
}

TEST(Model, StaysFiniteForAbsurdCounts) {
  KernelBuilder k(INT32_MAX, 1024);
  unsigned buffer = k.addBuffer(1 << 28);
  sym::Expr huge = k.getRuntimeSize(INT64_MAX);
  std::function<void(int, sym::Expr)> nest = [&](int depth,
                                                 const sym::Expr &index) {
    if (depth == 0)
      k.store(buffer, index * huge, k.load(buffer, index));
    else
      k.loop(huge - index, [&](const sym::Expr &i) { nest(depth - 1, i); });
  };
  nest(40, k.thread);
  for (const char *kind : {"hybrid", "linear", "waves", "stream-k"}) {
    double time = k.predict(kind).timeUs;
    EXPECT_TRUE(std::isfinite(time) && time > 0) << kind << ": " << time;
  }
}

static std::string print(const FittedModel &model) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printModel(os, model);
  return text;
}

TEST(ModelFile, ParsesBack) {
  FittedModel model;
  model.target = "a \"gpu\"";
  model.hybrid.physical[PhysicalFormula::launchUs] = 2.5;
  model.hybrid.correction.push_back({{{3, 0.5}}, {-0.25, 0.125}});
  FittedModel parsed = cantFail(parseModel(print(model)));
  EXPECT_EQ(print(parsed), print(model));
  EXPECT_EQ(parsed.hybrid.physical, model.hybrid.physical);
  ASSERT_EQ(parsed.hybrid.correction.size(), 1u);
  Regressors regressors(4);
  EXPECT_EQ(parsed.hybrid.correction[0].evaluate(regressors), -0.25);
  regressors[3].value = 1;
  EXPECT_EQ(parsed.hybrid.correction[0].evaluate(regressors), 0.125);
}

TEST(ModelFile, RefusesBadContent) {
  auto getError = [](const std::string &keys) {
    return toString(
        parseModel(R"({"version": 1, "target": "x", "launches": 1, )" + keys +
                   "}")
            .takeError());
  };
  EXPECT_THAT(toString(parseModel(R"({"version": 2})").takeError()),
              HasSubstr("\"version\": 1"));
  EXPECT_THAT(toString(parseModel(R"({"version": 1})").takeError()),
              HasSubstr("must name its 'target'"));
  EXPECT_EQ(getError(R"("waves": 1)"), "'waves' must be an object");
  EXPECT_EQ(getError(R"("waves": {"c": 1})"), "'waves' has no coefficient 'c'");
  EXPECT_EQ(getError(R"("waves": {"a_wp": 0})"),
            "'waves.a_wp' must be a number from 1 to 100");
  EXPECT_EQ(getError(R"("correction": 1)"), "'correction' must be a list");
  EXPECT_THAT(
      getError(
          R"("correction": [{"if": ["l1"], "above": [1], "leaves": [0]}])"),
      HasSubstr("2^n numbers in 'leaves'"));
  EXPECT_EQ(
      getError(
          R"("correction": [{"if": ["x"], "above": [1], "leaves": [0, 0]}])"),
      "'correction' has no input 'x'");
}
