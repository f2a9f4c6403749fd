//===- TuningKeyTest.cpp - Tests the keys of the tuning log ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/TuningKey.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Codegen/Emit.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Codegen/Variants.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include "gtest/gtest.h"

#include <set>

using namespace mlir;
using namespace tilecast;

namespace {
/// An op on memrefs, the last of which it writes.
struct Sample {
  std::string name;
  std::vector<std::string> types;
  /// What follows the operands.
  std::string rest;

  std::string getFunction() const {
    std::vector<std::string> arguments, values, memrefs;
    for (auto [index, type] : llvm::enumerate(types)) {
      values.push_back("%" + std::to_string(index));
      memrefs.push_back("memref<" + type + ">");
      arguments.push_back(values.back() + ": " + memrefs.back());
    }
    return llvm::formatv("func.func @f({0}) {{\n linalg.{1} ins({2} : {3}) "
                         "outs({4} : {5}) {6}\n return }",
                         llvm::join(arguments, ", "), name,
                         llvm::join(ArrayRef(values).drop_back(), ", "),
                         llvm::join(ArrayRef(memrefs).drop_back(), ", "),
                         values.back(), memrefs.back(), rest);
  }
};

class TuningKeyTest : public testing::Test {
protected:
  TuningKeyTest() {
    DialectRegistry registry;
    plan::getGeneratedDialects(registry);
    registry.insert<func::FuncDialect, linalg::LinalgDialect>();
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
  }

  /// It is valid until the next call.
  TileableGroup match(const Sample &sample) {
    module = parseSourceString<ModuleOp>(sample.getFunction(), &context);
    Operation *op = &cast<func::FuncOp>(module->front()).front().front();
    return cantFail(Matcher(op).match(op));
  }

  std::string getKey(const Sample &sample) {
    return computeTuningKey(match(sample).problem, target).str(Buckets());
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  Target target = cantFail(lookupTarget("h100"));
};
} // namespace

static Sample getMatmul(int m, int n, int k, StringRef type = "f32") {
  auto get = [&](int rows, int columns) -> std::string {
    return llvm::formatv("{0}x{1}x{2}", rows, columns, type);
  };
  return {"matmul", {get(m, k), get(k, n), get(m, n)}};
}

static Sample getConvolution(int size, int stride) {
  return {
      llvm::formatv("conv_2d_nhwc_hwcf {{strides = dense<{0}> : tensor<2xi64>}",
                    stride),
      {llvm::formatv("2x{0}x{0}x16xf32", (size - 1) * stride + 3),
       "3x3x16x32xf32", llvm::formatv("2x{0}x{0}x32xf32", size)}};
}

static Sample getMap(StringRef type, StringRef op, StringRef constant) {
  return {"map",
          {type.str(), type.str()},
          llvm::formatv("(%x: f32, %y: f32) {{ %c = arith.constant {0} : f32 "
                        "%r = arith.{1} %x, %c : f32 linalg.yield %r : f32 }",
                        constant, op)};
}

TEST_F(TuningKeyTest, IsSharedWithinABucket) {
  EXPECT_EQ(getKey(getMatmul(600, 520, 516)),
            getKey(getMatmul(1023, 1024, 800)));
  EXPECT_EQ(getKey(getConvolution(20, 1)), getKey(getConvolution(28, 1)));
  EXPECT_EQ(getKey(getConvolution(20, 2)), getKey(getConvolution(28, 2)));
}

TEST_F(TuningKeyTest, TellsKernelsApart) {
  auto withA = [](const char *type) {
    Sample sample = getMatmul(600, 600, 600);
    sample.types[0] = type;
    return sample;
  };
  std::set<std::string> keys;
  for (const Sample &sample :
       {getMatmul(600, 600, 600), getMatmul(1028, 600, 600),
        getMatmul(600, 602, 600), getMatmul(600, 600, 601),
        getMatmul(600, 600, 600, "f16"), getMatmul(600, 600, 600, "bf16"),
        withA("600x600xf32, strided<[1, 600]>"),
        withA("600x600xf32, strided<[640, 1]>"),
        withA("600x600xf32, strided<[1200, 2]>"),
        withA("600x600xf32, strided<[600, 1], offset: 1>"),
        withA("600x600xf32, strided<[?, 1]>"), getConvolution(20, 1),
        getConvolution(20, 2), getMap("1024xf32", "mulf", "2.0"),
        getMap("1024xf32", "mulf", "3.0"), getMap("1024xf32", "divf", "2.0"),
        getMap("?xf32", "mulf", "2.0")})
    EXPECT_TRUE(keys.insert(getKey(sample)).second) << sample.getFunction();

  Problem dynamic = match(getMap("?xf32", "mulf", "2.0")).problem;
  EXPECT_NE(computeTuningKey(dynamic, target).form,
            computeTuningKey(assumeAlignment(dynamic, 4), target).form);
  target.numCores -= 18;
  EXPECT_TRUE(keys.insert(getKey(getMatmul(600, 600, 600))).second);
}

TEST_F(TuningKeyTest, GeneratorsVersionIsTheDigestOfItsKernels) {
  constexpr size_t kernelsEach = 12;
  const char *sum = "{ arith.addf }";
  const Sample samples[] = {
      getMatmul(256, 192, 2048),
      getMatmul(67, 131, 45, "f16"),
      {"matmul", {"?x64xf64", "64x96xf64", "?x96xf64"}},
      getConvolution(14, 2),
      getMap("100003xf32", "mulf", "2.0"),
      {"transpose", {"300x512xf32", "512x300xf32"}, "permutation = [1, 0]"},
      {std::string("reduce") + sum,
       {"70x9000xf32", "70xf32"},
       "dimensions = [1]"},
      {std::string("reduce") + sum, {"?x?xf16", "?xf16"}, "dimensions = [0]"},
      {"softmax dimension(1)", {"64x20000xf32", "64x20000xf32"}}};
  std::string text;
  llvm::raw_string_ostream os(text);
  for (const Sample &sample : samples) {
    TileableGroup group = match(sample);
    std::unique_ptr<Generator> generator =
        createGenerator(group.problem, target);
    std::vector<Config> configs;
    generator->enumerate(configs);
    llvm::erase_if(configs, [&](const Config &config) {
      return llvm::errorToBool(generator->check(config).takeError());
    });
    llvm::sort(configs);
    for (size_t index = 0; index < kernelsEach; ++index) {
      ConfiguredGroup configured{match(sample),
                                 configs[index * configs.size() / kernelsEach]};
      IRRewriter rewriter(&context);
      applyTiles(rewriter, configured, target);
      module->print(os,
                    OpPrintingFlags().printGenericOpForm().assumeVerified());
    }
  }
  EXPECT_EQ(getGeneratorVersion().str(),
            llvm::utohexstr(llvm::xxh3_64bits(text) >> 32, /*LowerCase=*/true))
      << "The generated kernels have changed, so old tuning logs must stop "
         "matching: put the new digest in lib/Selection/TuningKey.cpp.";
}
