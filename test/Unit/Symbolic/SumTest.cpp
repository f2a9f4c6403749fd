//===- SumTest.cpp - Tests of closed forms --------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Symbolic/Sum.h"

#include "Helpers.h"
#include "gtest/gtest.h"

using namespace tilecast::sym;

/// Sums over `i`, `j` and `k`, as many of them as there are counts.
static Expr sum(llvm::ArrayRef<llvm::StringRef> counts,
                llvm::StringRef summand) {
  llvm::SmallVector<Iteration> nest;
  for (auto [name, count] : llvm::zip(llvm::StringRef("ijk"), counts))
    nest.push_back({symbol(std::string(1, name)), parse(count)});
  return sumOver(nest, parse(summand));
}

TEST(Sum, Triangle) {
  EXPECT_EQ(sum({"n", "i + 1"}, "1").str(), "(max(n, 0)^2 + max(n, 0))/2");
  EXPECT_EQ(sum({"100", "i + 1"}, "1"), 5050);
}

TEST(Sum, PyramidIsABinomialCoefficient) {
  EXPECT_EQ(sum({"10^9", "i", "j"}, "1"),
            parse("10^9 * (10^9 - 1) * (10^9 - 2) / 6"));
}

TEST(Sum, GuardBecomesABound) {
  EXPECT_EQ(sum({"g", "w"}, "[i*w + j < n]").str(), "max(min(g*w, n), 0)");
}

TEST(Sum, GridStrideLoopVisitsEachElementOnce) {
  EXPECT_EQ(sum({"g", "w", "max(ceildiv(n - i*w - j, g*w), 0)"}, "1").str(),
            "max(n, 0)");
  EXPECT_EQ(
      sum({"g", "w", "max(ceildiv(n - 4*i*w - 4*j, 4*g*w), 0)"}, "1").str(),
      "max(ceildiv(n, 4), 0)");
}

TEST(Sum, TailLoopVisitsEachElementOnce) {
  EXPECT_EQ(sum({"ceildiv(w, 16)", "min(16, w - 16*i)"}, "1")
                .substitute(symbol("w"), 1000003),
            1000003);
}

TEST(Sum, IndicesSplitFromAThreadId) {
  EXPECT_EQ(sum({"256"}, "[floordiv(i, 16) < n] * [mod(i, 16) < m]").str(),
            "max(min(m, 16), 0)*max(min(n, 16), 0)");
}

TEST(Sum, FirstLaneOfEachWarp) {
  EXPECT_EQ(sum({"w", "g"}, "[mod(i + w*j, 32) == 0]").str(),
            "ceildiv(g*w, 32)");
}

TEST(Sum, FloorSumWithLargeCoprimeTerms) {
  // For coprime a and b, the sum of floor(a*i / b) below b is (a-1)(b-1)/2.
  EXPECT_EQ(sum({"1000000007"}, "floordiv(998244353*i, 1000000007)"),
            parse("998244352 * 1000000006 / 2"));
}

TEST(Sum, ResiduesOfAHugeRange) {
  EXPECT_EQ(sum({"3 * 10^15"}, "[mod(i, 3) == 1]"), parse("10^15"));
}

TEST(Sum, HalvingLoop) {
  EXPECT_EQ(sum({"1024", "10"}, "[i < floordiv(512, pow2(j))]"), 1023);
  EXPECT_EQ(sum({"2^40"}, "bitwidth(i)"), parse("39 * 2^40 + 1"));
}

TEST(Sum, StaysOpenWithoutAClosedFormAndClosesLater) {
  Expr open = sum({"n"}, "and(i, 3*i)");
  EXPECT_TRUE(hasOpenSum(open));
  EXPECT_EQ(parse(open.str()), open);
  // The terms are 0, 1, 2, 1 and 4.
  EXPECT_EQ(closeSums(open.substitute(symbol("n"), 5)), 8);
}

TEST(Sum, AnOpenSumRunsToAParameterAndNotToItsRange) {
  Symbol size = getSymbol("s", SymbolKind::Parameter, {1, 1000000000});
  Symbol i = getIndexBelow("i", size);
  Symbol j = symbol("j");
  Expr open = sumOver({{i, size}, {j, 2 * Expr(i)}}, bitAnd(i, 3 * Expr(j)));
  EXPECT_EQ(open.str().find("999999"), std::string::npos) << open;
  // The terms are 0 and 1 for i = 1, and 0, 2, 2 and 0 for i = 2.
  EXPECT_EQ(closeSums(open.substitute(size, 3)), 5);
}

TEST(Sum, EstimatesWhatIsTooLargeToEnumerate) {
  Expr open = sum({"2^50"}, "[and(i, 3*i) >= 2^48]");
  ASSERT_TRUE(hasOpenSum(open));
  double share = (estimateSums(open) / getPowerOfTwo(50)).toDouble();
  double small =
      sum({"2^16"}, "[and(i, 3*i) >= 2^14]").getConstantTerm().toDouble();
  EXPECT_NEAR(share, small / (1 << 16), 0.02);
}
