//===- TargetTest.cpp - Tests of GPU descriptions -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Target/Target.h"

#include "gmock/gmock.h"

using namespace llvm;
using namespace tilecast;
using testing::HasSubstr;

static Expected<Target> parse(StringRef text) {
  return parseTarget(*cantFail(json::parse(text)).getAsObject());
}

/// The error for a target based on the H100 that also has `keys`.
static std::string getError(StringRef keys) {
  return toString(
      parse((R"({"version": 1, "base": "h100", "name": "x", )" + keys + "}")
                .str())
          .takeError());
}

TEST(Target, BuiltinsSurviveJson) {
  ASSERT_EQ(getBuiltinTargets().size(), 12u);
  for (const Target &target : getBuiltinTargets())
    EXPECT_EQ(toJson(cantFail(parseTarget(toJson(target)))), toJson(target));
}

TEST(Target, IsFoundByNameInAnyCase) {
  EXPECT_EQ(cantFail(lookupTarget("H200")).dramGBPerSecond, 4800);
  EXPECT_THAT(toString(lookupTarget("h300").takeError()),
              HasSubstr("'h300'; give a JSON file or one of h100, h200"));
}

TEST(Target, IsFoundByArchitecture) {
  EXPECT_EQ(lookupTargetForArchitecture("sm_90a")->name, "h100");
  EXPECT_EQ(lookupTargetForArchitecture("gfx90a:xnack-")->name, "mi250x");
  EXPECT_EQ(lookupTargetForArchitecture("sm_70"), nullptr);
}

TEST(Target, TakesWhatItLacksFromItsBase) {
  Target target = cantFail(
      parse(R"({"version": 1, "base": "h100", "name": "pcie", "cores": 114})"));
  EXPECT_EQ(target.numCores, 114);
  EXPECT_EQ(target.l2Bytes, 50 << 20);
}

TEST(Target, RefusesBadDescriptions) {
  EXPECT_EQ(toString(parse("{}").takeError()),
            "a target must have \"version\": 1");
  EXPECT_EQ(toString(parse(R"({"version": 1, "name": "x"})").takeError()),
            "'vendor' is missing");
  EXPECT_THAT(toString(parse(R"({"version": 1, "base": 3})").takeError()),
              HasSubstr("'base' must be one of h100"));
  EXPECT_EQ(getError(R"("core": 3)"), "unknown key 'core'");
  EXPECT_EQ(getError(R"("cores": 0)"),
            "'cores' must be an integer from 1 to 65536");
  EXPECT_EQ(getError(R"("clock_ghz": "fast")"),
            "'clock_ghz' must be a number from 0.01 to 100");
  EXPECT_EQ(getError(R"("vendor": "arm")"),
            "'vendor' must be one of nvidia, amd, intel");
  EXPECT_EQ(getError(R"("architecture": 9)"),
            "'architecture' must be a string");
  EXPECT_EQ(getError(R"("l1_unified": 1)"),
            "'l1_unified' must be true or false");
  EXPECT_EQ(getError(R"("max_grid_size": [1])"),
            "'max_grid_size' must be a list of three integers");
  EXPECT_THAT(getError(R"("sector_bytes": 48)"), HasSubstr("powers of two"));
}
