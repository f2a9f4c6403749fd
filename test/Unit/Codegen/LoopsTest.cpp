//===- LoopsTest.cpp - Properties of the general kernel -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RandomKernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilecast;

/// Up to here, operands are static and dense, and bodies do not compute on
/// indices.
static constexpr unsigned firstIrregularSeed = 300;

namespace {
/// One dimension of an operand.
struct Dimension {
  std::string index;
  int64_t size = 1;
};
using Dimensions = SmallVector<Dimension>;

enum class Family : uint8_t { Map, Reduction, Window, Fold };

/// An element type, with an op that fails or shows on values out of range, and
/// two combiners.
struct Algebra {
  StringRef type;
  StringRef op;
  std::array<StringRef, 2> combiners;
};

class RandomLoops : public RandomKernel {
protected:
  void SetUp() override;

private:
  void drawLoops(Family family);
  Dimensions drawDimensions(ArrayRef<Dimension> from, bool mayDrop);
  void addOperand(ArrayRef<Dimension> dimensions, StringRef element);
  std::string drawBody(Family family, const Algebra &algebra, size_t numInputs);
  std::string drawGeneric(Family family);
  std::string drawSoftmax();
  Config drawConfig(const Generator &generator);

  bool isIrregular = GetParam() >= firstIrregularSeed;
  bool isDynamic = isIrregular && isOneIn(2);
  Dimensions loops;
  Dimensions parallelLoops;
  SmallVector<StringRef> iterators;
  SmallVector<std::string> maps;
  SmallVector<std::string> types;
};

class RegularLoops : public RandomLoops {};
} // namespace

static constexpr Algebra algebras[] = {
    {"f32", "mulf", {"addf", "maximumf"}},
    {"f32", "subf", {"addf", "minnumf"}},
    {"f16", "addf", {"maximumf", "minimumf"}},
    {"f64", "mulf", {"addf", "maxnumf"}},
    {"i8", "divsi", {"addi", "maxsi"}},
    {"i32", "remsi", {"addi", "minui"}},
    {"i64", "divsi", {"xori", "muli"}},
    {"i1", "xori", {"xori", "andi"}}};

void RandomLoops::drawLoops(Family family) {
  int64_t room = 12000;
  for (int64_t loop = 0, rank = draw({1, 2, 2, 2, 3, 3, 4}); loop < rank;
       ++loop) {
    int64_t size = draw({1, 2, 3, 4, 7, 8, 12, 16, 24, 33, 64, 100, 520});
    size = std::min(size, room);
    room /= size;
    loops.push_back({formatv("d{0}", loop), size});
    bool isReduction =
        family != Family::Map &&
        (isOneIn(3) ||
         (loop == rank - 1 && parallelLoops.size() + 1 == loops.size()));
    iterators.push_back(isReduction ? "\"reduction\"" : "\"parallel\"");
    if (!isReduction)
      parallelLoops.push_back(loops.back());
  }
}

Dimensions RandomLoops::drawDimensions(ArrayRef<Dimension> from, bool mayDrop) {
  Dimensions dimensions(from);
  if (mayDrop)
    erase_if(dimensions, [&](const Dimension &) { return isOneIn(3); });
  if (!dimensions.empty() && isOneIn(3))
    std::swap(dimensions.back(), dimensions[random() % dimensions.size()]);
  return dimensions;
}

void RandomLoops::addOperand(ArrayRef<Dimension> dimensions,
                             StringRef element) {
  auto getIndices = [](ArrayRef<Dimension> list) {
    return join(map_range(list, [](const Dimension &d) { return d.index; }),
                ", ");
  };
  maps.push_back(formatv("affine_map<({0}) -> ({1})>", getIndices(loops),
                         getIndices(dimensions)));
  std::string shape;
  SmallVector<int64_t, 4> &sizes = inputs.given.emplace_back();
  for (const Dimension &dimension : dimensions) {
    sizes.push_back(dimension.size);
    shape +=
        isDynamic && !isOneIn(4) ? "?x" : std::to_string(dimension.size) + "x";
  }
  std::string layout;
  if (isIrregular && isOneIn(3)) {
    SmallVector<std::string> strides;
    int64_t stride = draw({1, 1, 1, 2});
    for (const Dimension &dimension : reverse(dimensions)) {
      strides.insert(strides.begin(), isDynamic ? "?" : std::to_string(stride));
      stride = stride * dimension.size + draw({0, 1, 4, 8});
    }
    layout = formatv(", strided<[{0}], offset: {1}>", join(strides, ", "),
                     isDynamic ? "?" : std::to_string(draw({0, 1, 4, 8})));
  }
  types.push_back(formatv("memref<{0}{1}{2}>", shape, element, layout));
}

/// The block's arguments are `%x0` and so on, the outputs' last.
std::string RandomLoops::drawBody(Family family, const Algebra &algebra,
                                  size_t numInputs) {
  std::string body;
  raw_string_ostream os(body);
  std::string value = "%x0";
  auto apply = [&, count = 0](StringRef op, StringRef a, StringRef b) mutable {
    os << formatv("%v{0} = arith.{1} {2}, {3} : {4}\n", count, op, a, b,
                  algebra.type);
    return formatv("%v{0}", count++).str();
  };
  for (size_t input = 1; input < numInputs; ++input)
    value = apply(algebra.op, value, formatv("%x{0}", input).str());
  bool isInteger = algebra.type.starts_with("i");
  if (isIrregular && isInteger && isOneIn(2)) {
    os << formatv("%i = linalg.index {0} : index\n"
                  "%j = arith.index_cast %i : index to {1}\n",
                  random() % loops.size(), algebra.type);
    value = apply("addi", value, "%j");
  }
  SmallVector<std::string> results;
  for (size_t output = numInputs; output < types.size(); ++output) {
    std::string old = formatv("%x{0}", output);
    if (family == Family::Fold)
      results.push_back(apply(isInteger ? "subi" : "subf", value,
                              results.empty() ? old : results.back()));
    else if (family == Family::Map && isOneIn(2))
      results.push_back(value);
    else
      results.push_back(
          apply(algebra.combiners[(output + GetParam()) % 2], old, value));
  }
  os << formatv(
      "linalg.yield {0} : {1}", join(results, ", "),
      join(SmallVector<StringRef>(results.size(), algebra.type), ", "));
  return body;
}

std::string RandomLoops::drawGeneric(Family family) {
  const Algebra &algebra = algebras[random() % std::size(algebras)];
  drawLoops(family);
  Dimensions first = drawDimensions(loops, /*mayDrop=*/false);
  if (family == Family::Window) {
    int64_t taps = draw({2, 3, 3, 5});
    loops.push_back({formatv("d{0}", loops.size()), taps});
    iterators.push_back("\"reduction\"");
    addOperand(loops, algebra.type);
    Dimension &slid = first[random() % first.size()];
    int64_t stride = draw({1, 1, 2});
    slid = {formatv("{0} * {1} + {2}", slid.index, stride, loops.back().index),
            (slid.size - 1) * stride + taps};
  }
  addOperand(first, algebra.type);
  for (int64_t more = draw({0, 1, 1, 2}); more > 0; --more) {
    Dimensions dimensions = drawDimensions(loops, /*mayDrop=*/true);
    if (!dimensions.empty() && !isDynamic && isOneIn(5))
      dimensions.back().index += isOneIn(2) ? " floordiv 3" : " mod 4";
    if (!dimensions.empty() && !isDynamic &&
        StringRef(dimensions.back().index).contains(' '))
      dimensions.back().size += 4;
    addOperand(dimensions, algebra.type);
  }
  size_t numInputs = types.size();
  for (int64_t outputs = draw({1, 1, 2}); outputs > 0; --outputs)
    addOperand(drawDimensions(parallelLoops, /*mayDrop=*/false), algebra.type);

  SmallVector<std::string> names, parameters, arguments;
  for (auto [index, type] : enumerate(types)) {
    names.push_back(formatv("%a{0}", index));
    parameters.push_back(names.back() + ": " + type);
    arguments.push_back(formatv("%x{0}: {1}", index, algebra.type));
  }
  auto getOperands = [&](size_t begin, size_t count) {
    return join(ArrayRef(names).slice(begin, count), ", ") + " : " +
           join(ArrayRef(types).slice(begin, count), ", ");
  };
  return formatv(R"(func.func @f({0}) {{
    linalg.generic {{indexing_maps = [{1}], iterator_types = [{2}]}
        ins({3}) outs({4}) {{
    ^bb0({5}):
      {6}
    }
    return
  })",
                 join(parameters, ", "), join(maps, ", "),
                 join(iterators, ", "), getOperands(0, numInputs),
                 getOperands(numInputs, types.size() - numInputs),
                 join(arguments, ", "), drawBody(family, algebra, numInputs));
}

std::string RandomLoops::drawSoftmax() {
  drawLoops(Family::Map);
  StringRef element = isOneIn(4) ? "f64" : "f32";
  addOperand(loops, element);
  addOperand(loops, element);
  return formatv(R"(func.func @f(%a: {0}, %b: {1}) {{
    linalg.softmax dimension({2}) ins(%a : {0}) outs(%b : {1})
    return
  })",
                 types[0], types[1], random() % loops.size());
}

Config RandomLoops::drawConfig(const Generator &generator) {
  if (isOneIn(8)) {
    std::vector<Config> candidates;
    generator.enumerate(candidates);
    return candidates[random() % candidates.size()];
  }
  Config config;
  bool isEven = isOneIn(2);
  for (size_t loop = 0; loop < loops.size(); ++loop) {
    config.thread.push_back(draw({1, 1, 2, 3, 4, 4, 8}));
    config.warp.push_back(config.thread.back() * (isEven
                                                      ? draw({1, 2, 4, 8, 32})
                                                      : draw({1, 1, 3, 6})));
    config.block.push_back(config.warp.back() * draw({1, 1, 1, 2, 3, 4}));
  }
  if (!isOneIn(3))
    config.warp.clear();
  if (isOneIn(8))
    config.thread.clear();
  config.vector = draw({1, 2, 4, 16, 16});
  config.stages = draw({0, 1});
  config.split = draw({1, 1, 2, 3, 20});
  config.atomics = draw({0, 1});
  return config;
}

void RandomLoops::SetUp() {
  if (isOneIn(6))
    target = cantFail(lookupTarget("mi300x"));
  constexpr Family families[] = {Family::Map,       Family::Map,
                                 Family::Reduction, Family::Reduction,
                                 Family::Window,    Family::Fold};
  tile(isOneIn(7) ? drawSoftmax()
                  : drawGeneric(families[random() % std::size(families)]),
       [&](const Generator &generator) { return drawConfig(generator); });
}

TEST_P(RandomLoops, ComputesWhatTheOpDoes) {
  expectOutlinedResources();
  expectSameResults();
}

TEST_P(RegularLoops, PlanCostsWhatItsIrDoes) { expectSameCost(); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLoops,
                         testing::Range(0U, 2 * firstIrregularSeed));
INSTANTIATE_TEST_SUITE_P(Seeds, RegularLoops,
                         testing::Range(0U, firstIrregularSeed / 2));
