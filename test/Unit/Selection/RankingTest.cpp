//===- RankingTest.cpp - Tests of ranking ---------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Selection/Ranking.h"

#include "tilecast/Search/TileSpace.h"
#include "gmock/gmock.h"

#include <random>

using namespace tilecast;

namespace {
class RankingTest : public testing::Test {
protected:
  std::vector<Config> rank(const MatmulProblem &problem,
                           llvm::ArrayRef<Config> configs, size_t count) const {
    Ranking ranking = cantFail(rankConfigs(problem, configs, model, count));
    std::vector<Config> best;
    for (const Candidate &candidate : ranking.best)
      best.push_back(candidate.config);
    return best;
  }

  Target target = cantFail(lookupTarget("h100"));
  TimeModel model = cantFail(TimeModel::load("", target));
};
} // namespace

TEST_F(RankingTest, NeitherPruningNorOrderChangesTheBest) {
  auto problem = MatmulProblem::getDense(1400, 1400, 600);
  std::vector<Config> configs = enumerateMatmulConfigs(1400, 1400, 600, target);
  std::mt19937 random(1);
  llvm::shuffle(configs.begin(), configs.end(), random);
  configs.resize(60);
  std::vector<Config> best = rank(problem, configs, configs.size());
  best.resize(3);
  EXPECT_EQ(rank(problem, configs, 3), best);
  std::reverse(configs.begin(), configs.end());
  EXPECT_EQ(rank(problem, configs, 3), best);
}

TEST_F(RankingTest, TheLesserConfigurationWinsATie) {
  // These are two spellings of one kernel.
  Config lesser{{64, 64, 16}, {}, {4, 4, 16}};
  Config greater{{64, 64, 16}, {}, {4, 4, 16}, 4, 2};
  auto problem = MatmulProblem::getDense(640, 640, 640);
  EXPECT_EQ(rank(problem, {greater, lesser}, 1).front(), lesser);
  EXPECT_EQ(rank(problem, {lesser, greater}, 1).front(), lesser);
}

TEST_F(RankingTest, FewRowsWantManySmallBlocks) {
  Config square{{128, 128, 16}, {}, {8, 8, 16}};
  Config narrow{{6, 16, 128}, {}, {2, 4, 16}};
  EXPECT_EQ(rank(MatmulProblem::getDense(6, 2000, 6000), {square, narrow}, 1),
            std::vector{narrow});
}

TEST_F(RankingTest, SaysWhyNothingFits) {
  llvm::Expected<Ranking> ranking = rankConfigs(
      MatmulProblem::getDense(512, 512, 512), Config{{256, 256, 8}}, model);
  ASSERT_FALSE(static_cast<bool>(ranking));
  EXPECT_THAT(toString(ranking.takeError()),
              testing::AllOf(testing::StartsWith("no tile fits h100"),
                             testing::HasSubstr("4096")));
}

TEST_F(RankingTest, EveryShapeHasALegalCandidateOnEveryTarget) {
  const int64_t sizes[] = {1, 3, 100, 4099, 3000000};
  for (const Target &gpu : getBuiltinTargets())
    for (int64_t m : sizes)
      for (int64_t n : sizes)
        for (int64_t k : sizes) {
          auto isLegal = [&](const Config &config) {
            return !errorToBool(
                scheduleMatmul(MatmulProblem::getDense(m, n, k), config, gpu)
                    .takeError());
          };
          EXPECT_TRUE(
              llvm::any_of(enumerateMatmulConfigs(m, n, k, gpu), isLegal))
              << gpu.name << ' ' << m << 'x' << n << 'x' << k;
        }
}
