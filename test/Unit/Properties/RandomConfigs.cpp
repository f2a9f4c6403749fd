//===- RandomConfigs.cpp - Random groups and tiles for a program ----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RandomConfigs.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tilecast/Codegen/Tiling.h"
#include "tilecast/Dialect/ConfigAttrs.h"

using namespace mlir;
using namespace tilecast;
using tilecast::testing::Random;

static void drawTiles(Config &config, size_t loop, Random &random) {
  config.thread[loop] = random.pick({1, 1, 1, 1, 2, 3, 4, 4, 5, 6, 8, 12});
  config.block[loop] = config.thread[loop] *
                       random.pick({1, 1, 1, 2, 3, 4, 5, 8, 12, 16, 32, 48});
}

/// Changes some of the fields of one of the generator's configurations.
static void makeOdd(Config &config, Random &random) {
  config.warp.clear();
  config.thread.resize(config.block.size(), 1);
  int64_t rarity = random.between(1, 3);
  for (size_t loop : llvm::seq(config.block.size()))
    if (random.oneIn(rarity))
      drawTiles(config, loop, random);
  if (random.oneIn(4)) {
    config.warp = config.thread;
    for (int lanes = 0; lanes < 12; ++lanes)
      if (size_t loop = random.between(0, config.block.size() - 1);
          config.block[loop] % (2 * config.warp[loop]) == 0 &&
          llvm::product_of(config.warp) < 32 * llvm::product_of(config.thread))
        config.warp[loop] *= 2;
  }
  auto draw = [&](std::optional<int64_t> &field,
                  std::initializer_list<int64_t> choices) {
    if (random.oneIn(3))
      field =
          random.oneIn(5) ? std::nullopt : std::optional(random.pick(choices));
  };
  draw(config.vector, {1, 2, 4, 8, 16});
  draw(config.stages, {0, 1, 2, 3});
  draw(config.split, {1, 2, 3, 5, 8});
  draw(config.atomics, {0, 1});
  if (random.oneIn(10))
    config.thread.clear();
}

static std::optional<Config> drawConfig(const Problem &problem,
                                        const Target &target, Random &random) {
  std::unique_ptr<Generator> generator = createGenerator(problem, target);
  std::vector<Config> configs;
  generator->enumerate(configs);
  constexpr int maxTries = 400;
  int oddTries = random.oneIn(3) ? 0 : maxTries / 2;
  for (int count = 0; count < maxTries && !configs.empty(); ++count) {
    Config config = random.pickFrom(configs);
    if (count < oddTries)
      makeOdd(config, random);
    if (!errorToBool(verify(config)) &&
        !errorToBool(generator->check(config).takeError()))
      return config;
  }
  return std::nullopt;
}

void tilecast::testing::configureAtRandom(ModuleOp module, const Target &target,
                                          Random &random) {
  SmallVector<Operation *> free;
  module.walk([&](Operation *op) {
    if (isLinalgComputation(op))
      free.push_back(op);
  });
  random.shuffle(free);
  // Anchors are taken from the back. Mostly, reductions are first.
  if (!random.oneIn(4)) {
    SmallVector<Operation *> all = std::exchange(free, {});
    for (Operation *op : all)
      free.insert(isElementwise(op) ? free.begin() : free.end(), op);
  }

  Matcher matcher(module);
  for (int64_t number = 0; !free.empty(); ++number) {
    Operation *anchor = free.pop_back_val();
    if (random.oneIn(isa<linalg::FillOp>(anchor) ? 2 : 20))
      continue;
    SmallVector<Operation *> others;
    std::optional<TileableGroup> group =
        expectedToOptional(matcher.match(anchor));
    for (int round = 0; group && round < 2; ++round) {
      for (Operation *op : free) {
        if (op->getBlock() != anchor->getBlock() ||
            llvm::is_contained(others, op) || random.oneIn(3))
          continue;
        others.push_back(op);
        if (auto fused = expectedToOptional(matcher.match(anchor, others)))
          group = std::move(fused);
        else
          others.pop_back();
      }
    }
    std::optional<Config> config =
        group ? drawConfig(group->problem, target, random) : std::nullopt;
    if (!config)
      continue;
    Config membership;
    if (!others.empty())
      membership.group = config->group = number;
    anchor->setAttr(configAttrName,
                    ConfigAttr::get(module.getContext(), *config));
    for (Operation *op : others) {
      op->setAttr(configAttrName,
                  ConfigAttr::get(module.getContext(), membership));
      llvm::erase(free, op);
    }
  }
}
