//===- PropertyTest.cpp - Random expressions against a plain evaluator ----===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Helpers.h"
#include "tilecast/Symbolic/Sum.h"
#include "tilecast/Symbolic/Tape.h"
#include "gtest/gtest.h"

#include <functional>
#include <map>
#include <numeric>
#include <random>

using namespace tilecast::sym;

namespace {
using Point = std::map<std::string, int64_t>;

/// An expression, and its meaning as it was written, before simplification.
struct Formula {
  Expr expr;
  std::function<int64_t(const Point &)> evaluate;
};

class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {}

  int64_t pick(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  }

  Formula makeLinear(llvm::ArrayRef<Symbol> symbols) {
    Formula sum = makeConstant(pick(-20, 40));
    for (const Symbol &each : symbols) {
      static constexpr std::array scales{0, 0, 0, 1, 1, -1, -1, 2, -3, 4, 16};
      int64_t scale = scales[pick(0, scales.size() - 1)];
      std::string name = each.getName().str();
      sum = {sum.expr + scale * Expr(each), [=](const Point &point) {
               return sum.evaluate(point) + scale * point.at(name);
             }};
    }
    return sum;
  }

  Formula make(llvm::ArrayRef<Symbol> symbols, unsigned depth) {
    if (depth == 0)
      return makeLinear(symbols);
    Formula a = make(symbols, depth - 1);
    Formula b = pick(0, 1) ? makeConstant(pick(-2, 17))
                           : make(symbols, pick(0, depth - 1));
    auto combine = [&](const Expr &expr, int64_t (*plain)(int64_t, int64_t)) {
      return Formula{expr, [=](const Point &point) {
                       return plain(a.evaluate(point), b.evaluate(point));
                     }};
    };
    using I = int64_t;
    const Expr &x = a.expr;
    const Expr &y = b.expr;
    switch (pick(0, 13)) {
    case 0:
      return combine(x + y, [](I u, I v) { return u + v; });
    case 1:
      return combine(x * mod(y, 7),
                     [](I u, I v) { return u * (v - 7 * divide(v, 7)); });
    case 2:
      return combine(floorDiv(x, y), divide);
    case 3:
      return combine(ceilDiv(x, y), [](I u, I v) { return -divide(-u, v); });
    case 4:
      return combine(mod(x, y), [](I u, I v) { return u - v * divide(u, v); });
    case 5:
      return combine(min(x, y), [](I u, I v) { return std::min(u, v); });
    case 6:
      return combine(max(x, y), [](I u, I v) { return std::max(u, v); });
    case 7:
      return combine(isLess(x, y), [](I u, I v) -> I { return u < v; });
    case 8:
      return combine(logicalNot(isEqual(x, y)),
                     [](I u, I v) -> I { return u != v; });
    case 9:
      return combine(logicalOr(isNonNegative(x), isLess(y, 3)),
                     [](I u, I v) -> I { return u >= 0 || v < 3; });
    case 10:
      return combine(select(isLess(x, 5), x, y),
                     [](I u, I v) { return u < 5 ? u : v; });
    case 11:
      return combine(bitXor(x, y), [](I u, I v) { return u ^ v; });
    case 12:
      return combine(bitWidth(x) + pow2(mod(y, 4)), [](I u, I v) -> I {
        return llvm::bit_width<uint64_t>(std::max<I>(u, 0)) + (1 << (v & 3));
      });
    default:
      return combine(x - y, [](I u, I v) { return u - v; });
    }
  }

private:
  static int64_t divide(int64_t a, int64_t b) {
    return b == 0 ? 0 : llvm::divideFloorSigned(a, b);
  }

  static Formula makeConstant(int64_t value) {
    return {value, [value](const Point &) { return value; }};
  }

  std::mt19937 random;
};
} // namespace

static Expr evaluate(const Expr &expr, const Point &point) {
  return expr.substitute([&](const Symbol &each) -> std::optional<Expr> {
    auto found = point.find(each.getName().str());
    if (found == point.end())
      return std::nullopt;
    return found->second;
  });
}

static unsigned getNumSeeds(unsigned usual) {
  const char *scale = std::getenv("TILECAST_SEED_SCALE");
  unsigned factor = 1;
  return scale && llvm::to_integer(scale, factor) ? usual * factor : usual;
}

TEST(Property, SimplifyingPrintingAndCompilingKeepTheValue) {
  llvm::SmallVector<Symbol> symbols = {symbol("n"), symbol("t"), symbol("w")};
  for (unsigned seed = 0; seed < getNumSeeds(4000); ++seed) {
    Generator generator(seed);
    Formula formula = generator.make(symbols, 1 + (seed % 4));
    SCOPED_TRACE(std::to_string(seed) + ": " + formula.expr.str());
    Expr parsed = parse(formula.expr.str());
    ASSERT_EQ(parsed, formula.expr);
    std::optional<Tape> tape = Tape::compile(formula.expr);
    if (!tape)
      FAIL() << "no tape";
    for (int trial = 0; trial < 10; ++trial) {
      Point point{{"n", generator.pick(-70, 70)},
                  {"t", generator.pick(0, 31)},
                  {"w", generator.pick(1, 9)}};
      int64_t expected = formula.evaluate(point);
      ASSERT_EQ(evaluate(formula.expr, point), expected);
      ASSERT_TRUE((Range{expected, expected}).isWithin(parsed.getRange()));

      llvm::SmallVector<llvm::ArrayRef<int64_t>> inputs;
      for (const Symbol &input : tape->getInputs())
        inputs.emplace_back(point[input.getName().str()]);
      int64_t result = 0;
      ASSERT_TRUE(tape->run(inputs, result));
      ASSERT_EQ(result, expected);
    }
  }
}

TEST(Property, LanesGiveWhatEachPointGives) {
  llvm::SmallVector<Symbol> symbols = {symbol("n"), symbol("t"), symbol("w")};
  for (unsigned seed = 0; seed < getNumSeeds(4000); ++seed) {
    Generator generator(seed);
    Formula formula = generator.make(symbols, 1 + (seed % 4));
    SCOPED_TRACE(std::to_string(seed) + ": " + formula.expr.str());
    std::optional<Tape> tape = Tape::compile(formula.expr);
    if (!tape)
      FAIL() << "no tape";
    Point point{{"n", generator.pick(-70, 70)}, {"w", generator.pick(1, 9)}};
    std::vector<int64_t> lanes(generator.pick(2, 20)), results(lanes.size());
    std::iota(lanes.begin(), lanes.end(), generator.pick(0, 12));
    llvm::SmallVector<llvm::ArrayRef<int64_t>> inputs;
    for (const Symbol &input : tape->getInputs())
      inputs.push_back(input.getName() == "t"
                           ? llvm::ArrayRef(lanes)
                           : llvm::ArrayRef(point[input.getName().str()]));
    ASSERT_TRUE(tape->run(inputs, results));
    std::optional<int64_t> fixed = tape->findFixedResult(inputs);
    for (auto [lane, result] : llvm::zip_equal(lanes, results)) {
      point["t"] = lane;
      ASSERT_EQ(result, formula.evaluate(point));
      ASSERT_EQ(result, fixed.value_or(result));
    }
  }
}

/// Adds up `summand` over the nest by running it.
static int64_t runNest(llvm::ArrayRef<Formula> counts, const Formula &summand,
                       Point &point, char index = 'i') {
  if (counts.empty())
    return summand.evaluate(point);
  int64_t total = 0;
  int64_t count = counts.front().evaluate(point);
  int64_t &value = point[std::string(1, index)];
  for (value = 0; value < count; ++value)
    total += runNest(counts.drop_front(), summand, point,
                     static_cast<char>(index + 1));
  return total;
}

TEST(Property, SumsEqualTheLoopsThatTheyStandFor) {
  for (unsigned seed = 0; seed < getNumSeeds(400); ++seed) {
    Generator generator(seed);
    // The fewer the loops, the longer, so that enumerating is not the way out.
    unsigned depth = 1 + (seed % 3);
    int64_t longest = std::array{40000, 220, 36}[depth - 1];
    Point point{{"n", generator.pick(longest / 2, longest)}};
    llvm::SmallVector<Symbol> symbols = {symbol("n")};
    llvm::SmallVector<Formula> counts;
    llvm::SmallVector<Iteration> nest;
    for (char name : llvm::StringRef("ijk").take_front(depth)) {
      Formula count = generator.make(symbols, generator.pick(0, 1));
      counts.push_back(
          {min(count.expr + symbol("n"), longest), [=](const Point &at) {
             return std::min(count.evaluate(at) + at.at("n"), longest);
           }});
      symbols.push_back(symbol(std::string(1, name)));
      nest.push_back({symbols.back(), counts.back().expr});
    }
    Formula summand = generator.make(symbols, generator.pick(0, 2));
    SCOPED_TRACE(std::to_string(seed) + ": " + summand.expr.str());

    Point parameters = point;
    int64_t expected = runNest(counts, summand, point);
    Expr symbolic = sumOver(nest, summand.expr);
    ASSERT_EQ(closeSums(evaluate(symbolic, parameters)), expected) << symbolic;
    for (Iteration &iteration : nest)
      iteration.count = evaluate(iteration.count, parameters);
    ASSERT_EQ(sumOver(nest, evaluate(summand.expr, parameters)), expected);
  }
}
