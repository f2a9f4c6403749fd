//===- LoopsSpaceTest.cpp - Tests of the general kernel's candidates ------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/BuiltinTypes.h"
#include "tilecast/Codegen/Generator.h"
#include "tilecast/Model/Model.h"
#include "gmock/gmock.h"

#include <set>

using namespace tilecast;
using testing::Contains;
using testing::Each;
using testing::Field;
using testing::IsEmpty;
using testing::Not;

namespace {
enum class Op : uint8_t { Copy, Transpose, RowSum, ColumnSum, Softmax };

class LoopsSpace : public testing::Test {
protected:
  /// `op` on a row-major matrix. Sums are in place.
  void setProblem(Op op, int64_t rows, int64_t columns, mlir::Type type);
  /// The legal candidates.
  std::vector<Config> enumerate();
  Outlines getOutlines(const Config &config) {
    return llvm::cantFail(generator->check(config));
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::Type f16 = mlir::Float16Type::get(&context);
  mlir::Type f32 = mlir::Float32Type::get(&context);
  Target target = llvm::cantFail(lookupTarget("h100"));
  Problem problem;
  std::unique_ptr<Generator> generator;
};
} // namespace

static constexpr Op ops[] = {Op::Copy, Op::Transpose, Op::RowSum, Op::ColumnSum,
                             Op::Softmax};

void LoopsSpace::setProblem(Op op, int64_t rows, int64_t columns,
                            mlir::Type type) {
  problem = {};
  Expr row = problem.addLoop(rows, op == Op::ColumnSum);
  Expr column = problem.addLoop(columns, op == Op::RowSum || op == Op::Softmax);
  problem.operands.assign(2, {type, rows * columns, 0, 16});
  auto read = [&](const Element &element) {
    Node node{Node::Kind::Read, type};
    node.element = element;
    return problem.addNode(node);
  };
  auto apply = [&](Node::Kind kind, Arithmetic arithmetic, NodeIds operands) {
    Node node{kind, type, std::move(operands)};
    node.arithmetic = arithmetic;
    return problem.addNode(node);
  };
  NodeId value = read({0, row * columns + column});
  Element result{1, op == Op::Transpose   ? column * rows + row
                    : op == Op::RowSum    ? row
                    : op == Op::ColumnSum ? column
                                          : row * columns + column};
  if (op == Op::RowSum || op == Op::ColumnSum)
    value = apply(Node::Kind::Reduce, Arithmetic::AddF, {read(result), value});
  if (op == Op::Softmax) {
    auto reduce = [&](Arithmetic combiner) {
      Node initial{Node::Kind::Constant, type};
      initial.constant = getIdentity(combiner, type);
      return apply(Node::Kind::Reduce, combiner,
                   {problem.addNode(initial), value});
    };
    value = apply(Node::Kind::Arithmetic, Arithmetic::SubF,
                  {value, reduce(Arithmetic::MaximumF)});
    value = apply(Node::Kind::Arithmetic, Arithmetic::Exp, {value});
    value = apply(Node::Kind::Arithmetic, Arithmetic::DivF,
                  {value, reduce(Arithmetic::AddF)});
  }
  problem.writes = {{result, value}};
  generator = createGenerator(problem, target);
}

std::vector<Config> LoopsSpace::enumerate() {
  std::vector<Config> configs;
  generator->enumerate(configs);
  llvm::erase_if(configs, [&](const Config &config) {
    return errorToBool(generator->check(config).takeError());
  });
  return configs;
}

TEST_F(LoopsSpace, IsCompactUniqueAndNeverEmpty) {
  mlir::Type types[] = {f16, f32, mlir::Float64Type::get(&context)};
  for (auto [index, each] : llvm::enumerate(getBuiltinTargets()))
    for (Op op : ops)
      for (int64_t rows : {1, 3, 49, 1024, 70001})
        for (int64_t columns : {1, 2, 31, 4096, 300000}) {
          SCOPED_TRACE(testing::Message() << each.name << ' ' << int(op) << ' '
                                          << rows << 'x' << columns);
          target = each;
          setProblem(op, rows, columns, types[index % std::size(types)]);
          std::vector<Config> configs = enumerate();
          EXPECT_THAT(configs, Not(IsEmpty()));
          EXPECT_LE(configs.size(), rows * columns < 100 ? 12U : 120U);
          EXPECT_EQ(std::set(configs.begin(), configs.end()).size(),
                    configs.size());
        }
}

TEST_F(LoopsSpace, PutsMergedSizesOnTheInnermostLoop) {
  setProblem(Op::Copy, 5000, 12, f32);
  EXPECT_THAT(enumerate(), Contains(Config{{1, 1024}, {}, {1, 4}, 4}));
}

TEST_F(LoopsSpace, SplitsOnlyWhereResultsAreFew) {
  auto isSplit = Field(&Config::split, Not(std::nullopt));
  setProblem(Op::RowSum, 3, 1000000, f32);
  EXPECT_THAT(enumerate(), Contains(isSplit));
  setProblem(Op::RowSum, 100000, 1000, f32);
  EXPECT_THAT(enumerate(), Each(Not(isSplit)));
}

TEST_F(LoopsSpace, StagesOnlyWhatIsTransposed) {
  auto isStaged = Field(&Config::stages, 1);
  setProblem(Op::Transpose, 4096, 4096, f16);
  EXPECT_THAT(enumerate(), Contains(isStaged));
  setProblem(Op::Copy, 4096, 4096, f16);
  EXPECT_THAT(enumerate(), Each(Not(isStaged)));
}

TEST_F(LoopsSpace, OutlinesARowSum) {
  setProblem(Op::RowSum, 100, 4096, f32);
  Outline outline = getOutlines({{2, 512}, {}, {1, 8}}).front();
  EXPECT_EQ(outline.resources.grid[0], 50);
  EXPECT_EQ(outline.resources.threads, 128);
  // Eight steps of two vectors, the initial value, and the result.
  EXPECT_EQ(outline.globalAccesses, 18);
  EXPECT_EQ(outline.roundTrips, 8);
  // Five within a warp, and one between the two warps' sums.
  EXPECT_EQ(outline.shuffles, 6);
  EXPECT_EQ(outline.barriers, 1);
  EXPECT_EQ(outline.blockBytes, 2 * 4096 * 4 + 2 * 32);
}

TEST_F(LoopsSpace, ReadsARowOfASoftmaxOnceIfItFits) {
  setProblem(Op::Softmax, 100, 1024, f32);
  EXPECT_EQ(getOutlines({{1, 1024}, {}, {1, 8}}).front().blockBytes, 2 * 4096);
  EXPECT_EQ(getOutlines({{1, 512}, {}, {1, 8}}).front().blockBytes, 4 * 4096);
}

TEST_F(LoopsSpace, NeedsNoSecondLaunchWithAtomics) {
  setProblem(Op::ColumnSum, 5000, 64, f32);
  Config config{{8, 64}, {}, {1, 4}};
  config.split = 10;
  EXPECT_EQ(getOutlines(config).size(), 2U);
  config.atomics = 1;
  EXPECT_EQ(getOutlines(config).size(), 1U);
}

TEST_F(LoopsSpace, StagesWithoutBankConflicts) {
  TimeModel model = llvm::cantFail(TimeModel::load("", target));
  for (mlir::Type type : {f16, f32})
    for (int64_t rows : {2048, 2047})
      for (int64_t columns : {2048, 2047}) {
        setProblem(Op::Transpose, rows, columns, type);
        for (const Config &config : enumerate()) {
          plan::Plan plan = generator->plan(config).launches.front();
          cost::Launch launch;
          launch.dynamicSharedBytes = plan.sharedBytes;
          Features features =
              model.predict(plan::computeCostTree(plan), {}, launch).features;
          std::string text;
          llvm::raw_string_ostream(text)
              << rows << 'x' << columns << 'x' << type << ", " << config;
          EXPECT_EQ(features.sharedPasses > 0, config.stages == 1) << text;
          // A warp needs one pass for each word of a lane's access.
          EXPECT_LE(features.sharedPasses, features.sharedWords) << text;
        }
      }
}

TEST_F(LoopsSpace, WaitsBeforeOverwritingWhatAllThreadsRead) {
  setProblem(Op::RowSum, 100, 64, f32);
  Config config{{4, 32}, {}, {1, 1}};
  auto countBarriers = [&] {
    return llvm::count_if(
        generator->plan(config).launches.front().body.statements,
        [](const plan::Statement &statement) {
          const auto *instruction = std::get_if<plan::Instruction>(&statement);
          return instruction && instruction->opcode == plan::Opcode::Barrier;
        });
  };
  EXPECT_EQ(countBarriers(), 0);
  // Each term gets the sum's initial value added.
  Node sum = problem.nodes.back();
  sum.operands[1] =
      problem.addNode({Node::Kind::Arithmetic, f32, sum.operands});
  problem.writes.front().value = problem.addNode(sum);
  problem.removeDeadNodes();
  generator = createGenerator(problem, target);
  EXPECT_EQ(countBarriers(), 1);
}

TEST_F(LoopsSpace, SplitsHoweverLongTheRestOfTheGraph) {
  setProblem(Op::ColumnSum, 4096, 1 << 20, f16);
  NodeId &value = problem.writes.front().value;
  for (int count = 0; count < 3000; ++count)
    value = problem.addNode({Node::Kind::Arithmetic, f16, {value, value}});
  generator = createGenerator(problem, target);
  EXPECT_THAT(enumerate(), Not(IsEmpty()));
  Config config{{1, 256}, {}, {1, 1}};
  config.split = 8;
  EXPECT_EQ(getOutlines(config).size(), 2U);
  EXPECT_EQ(generator->plan(config).launches.size(), 2U);
}

TEST_F(LoopsSpace, KeepsToTheVectorWidthInBothLaunches) {
  setProblem(Op::ColumnSum, 64, 1 << 20, f32);
  auto getWidest = [&](int64_t vector) {
    Config config{{1, 1024}, {}, {1, 4}, vector};
    config.split = 2;
    llvm::SmallVector<unsigned> widths;
    for (const plan::Plan &plan : generator->plan(config).launches) {
      unsigned &widest = widths.emplace_back();
      for (const plan::ValueType &type : plan.types)
        widest = std::max(widest, type.width);
    }
    return widths;
  };
  EXPECT_THAT(getWidest(4), testing::ElementsAre(4, 4));
  EXPECT_THAT(getWidest(1), testing::ElementsAre(1, 1));
}
