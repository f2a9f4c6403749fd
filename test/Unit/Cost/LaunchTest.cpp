//===- LaunchTest.cpp - Tests of launches and bindings --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Cost/Launch.h"

#include "gmock/gmock.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::cost;
using testing::HasSubstr;
using Source = Parameter::Source;

/// Parses a launch of the kernel "k" with `fields`.
static Expected<Launch> parse(const std::string &fields) {
  json::Value value =
      cantFail(json::parse(R"({"kernel": "k", )" + fields + "}"));
  return parseLaunch(*value.getAsObject());
}

/// A kernel of (i8, memref<?x?xf32, strided<[?, 1]>>) with blocks of 32.
static Signature makeSignature() {
  Signature kernel;
  kernel.numArguments = 2;
  kernel.block[0] = 32;
  auto add = [&](StringRef name, sym::Range range, Source source,
                 unsigned argument, unsigned position, unsigned bits) {
    kernel.parameters.push_back(
        {sym::getSymbol(name, sym::SymbolKind::Parameter, range), source,
         argument, position, bits});
  };
  add("arg0", {-128, 127}, Source::Argument, 0, 0, 8);
  add("arg1.dim1", sym::Range::atLeast(0), Source::Size, 1, 1, 64);
  add("arg1.stride0", {}, Source::Stride, 1, 0, 64);
  kernel.unknowns.push_back(
      {sym::getSymbol("branch0.taken", sym::SymbolKind::Chance), 1});
  return kernel;
}

static std::string getError(const std::string &fields) {
  Expected<Launch> launch = parse(fields);
  if (!launch)
    return toString(launch.takeError());
  return toString(cost::bind(makeSignature(), *launch).takeError());
}

TEST(Launch, SurvivesARoundTrip) {
  std::string fields = R"(
      "grid": [2, null, 1], "block": [32, 1, 1], "dynamic_shared_bytes": 64,
      "args": [null, -3, 0.5, "36893488147419103232",
               {"shape": [2, null], "strides": [8, 1], "offset": 4,
                "alignment": 16, "values": [1, 2]}],
      "bindings": {"a": "1/3"})";
  EXPECT_EQ(json::Value(toJson(cantFail(parse(fields)))),
            cantFail(json::parse(R"({"kernel": "k", )" + fields + "}")));
}

TEST(Launch, SaysWhatIsMalformed) {
  EXPECT_EQ(toString(parseLaunch({}).takeError()),
            "a launch needs the name of its 'kernel'");
  const std::pair<std::string, std::string> cases[] = {
      {R"("grid": 4)", "'grid' must be a list of integers"},
      {R"("grid": [1.5])", "'grid' must be a list of integers"},
      {R"("grid": [0])", "'grid' holds 0, but the least allowed is 1"},
      {R"("block": [1, 1, 1, 1])", "'block' must have one to three sizes"},
      {R"("dynamic_shared_bytes": -1)", "an integer that is not negative"},
      {R"("args": 1)", "'args' must be a list"},
      {R"("args": [1, [2]])", "argument 1: expected a number, an object"},
      {R"("args": [{"alignment": 12}])", "must be a power of two"},
      {R"("args": [{"shape": [1], "strides": [1, 1]}])", "differ in length"},
      {R"("args": [{"values": ["x"]}])", "'values' must be a list of numbers"},
      {R"("bindings": [])", "'bindings' must be an object"},
      {R"("bindings": {"a": null})", "the binding of 'a' must be a number"}};
  for (const auto &[fields, message] : cases)
    EXPECT_THAT(getError(fields), HasSubstr(message));
}

TEST(Binding, SaysWhatContradictsTheKernel) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("args": [1, null, 2])", "has 3 arguments, but the kernel takes 2"},
      {R"("args": [{}])", "argument 0 is an integer, not a memref"},
      {R"("args": [1, 2])", "argument 1 is a memref, not a number"},
      {R"("args": [1, {"shape": [4]}])", "has too few dimensions"},
      {R"("args": [0.5])", "arg0 must be an integer, not 1/2"},
      {R"("args": [256])", "arg0 must be from -128 to 127, not 256"},
      {R"("block": [64])", "block has size 32 along x, not 64"},
      {R"("bindings": {"branch0.taken": 2})", "must be from 0 to 1, not 2"},
      {R"("bindings": {"n": 2})", "no symbol 'n'; it has: arg0, arg1.dim1"}};
  for (const auto &[fields, message] : cases)
    EXPECT_THAT(getError(fields), HasSubstr(message));
}

TEST(Binding, DerivesStridesAndWrapsUnsignedSpellings) {
  Binding binding = cantFail(cost::bind(
      makeSignature(), cantFail(parse(R"("args": [255, {"shape": [3, 7]}])"))));
  EXPECT_EQ(binding.given.lookup("arg0"), -1);
  EXPECT_EQ(binding.given.lookup("arg1.stride0"), 7);
  EXPECT_EQ(binding.assumed.lookup("branch0.taken"), 1);
}
