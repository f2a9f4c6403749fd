//===- MatmulSchedule.cpp - A matmul's legality and layouts ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Codegen/Matmul.h"
#include "tilecast/Support/Error.h"

#include <numeric>

using namespace llvm;
using namespace tilecast;

static constexpr unsigned M = MatmulProblem::M;
static constexpr unsigned N = MatmulProblem::N;
static constexpr unsigned K = MatmulProblem::K;

/// The elements in the widest access, and in one row of shared memory's banks.
static constexpr int64_t maxWidth = 4;
static constexpr int64_t numBanks = 32;
/// Registers for addresses and counters.
static constexpr int64_t overheadRegisters = 16;

MatmulProblem MatmulProblem::getDense(int64_t m, int64_t n, int64_t k) {
  int64_t alignment = maxWidth * plan::elementBytes;
  return {{m, n, k},
          {{M, K}, {k, 1}, 0, alignment},
          {{K, N}, {n, 1}, 0, alignment},
          {{M, N}, {n, 1}, 0, alignment}};
}

bool MatmulProblem::operator<(const MatmulProblem &other) const {
  auto key = [](const MatmulProblem &p) {
    return std::tuple(p.extents, p.lhs.tie(), p.rhs.tie(), p.result.tie(),
                      p.fillBits, p.hasInitialBuffer);
  };
  return key(*this) < key(other);
}

/// The widest access that divides `limit`, is always aligned, and never hangs
/// over the end of a row.
static int64_t getAccessWidth(const MatmulProblem &problem,
                              const MatmulOperand &operand, int64_t limit) {
  if (operand.strides[1] != 1)
    return 1;
  int64_t width = maxWidth;
  for (int64_t multiple :
       {limit, problem.extents[operand.loops[1]], operand.strides[0],
        operand.offset, operand.alignment / plan::elementBytes})
    width = std::gcd(width, multiple);
  return width;
}

static Staging getStaging(const MatmulSchedule &schedule, unsigned loop,
                          int64_t vector) {
  const MatmulProblem &problem = schedule.problem;
  const MatmulOperand &operand = loop == M ? problem.lhs : problem.rhs;
  Staging staging;
  staging.loop = loop;
  auto [rowStride, columnStride] = operand.strides;
  bool isColumnMajor = columnStride != 1 && rowStride < columnStride;
  staging.fastLoop = operand.loops[isColumnMajor ? 0 : 1];
  int64_t length = schedule.block[staging.fastLoop];
  staging.width = getAccessWidth(problem, operand, std::gcd(vector, length));

  // Successive groups start `skew` banks apart.
  int64_t skew = 0;
  if (staging.fastLoop == K) {
    // The tile is transposed as it is stored. A warp stores to `run` groups at
    // once, and to `numBanks / run` neighbours in each.
    staging.run = std::gcd(length / staging.width, numBanks / maxWidth);
    staging.rowsPerGroup = staging.width;
    skew = numBanks / staging.run;
  } else {
    // Lanes that work on different parts of the sum read a group each.
    staging.run = std::gcd(length / staging.width, numBanks);
    staging.rowsPerGroup = schedule.thread[K];
    if (schedule.lanes[K] > 1)
      skew = alignTo(schedule.lanes[loop] * schedule.strip[loop], maxWidth);
  }
  int64_t groupSize = staging.rowsPerGroup * schedule.block[loop];
  if (skew % numBanks != 0)
    staging.padding = llvm::mod(skew - groupSize, numBanks);
  staging.size = alignTo(schedule.block[K] / staging.rowsPerGroup *
                             (groupSize + staging.padding),
                         maxWidth);
  return staging;
}

/// Arranges a warp as nearly 4 by 8 threads as the block allows, which keeps
/// its reads of shared memory few.
static std::array<int64_t, 3> chooseLanes(std::array<int64_t, 3> threads,
                                          int64_t warpSize) {
  int64_t m = std::gcd(threads[M], warpSize / std::gcd(threads[N], int64_t{8}));
  int64_t n = std::gcd(threads[N], warpSize / m);
  return {m, n, warpSize / (m * n)};
}

static Error assignThreads(MatmulSchedule &schedule, const Config &config,
                           const Target &target) {
  std::array<int64_t, 3> threads;
  for (unsigned loop : {M, N, K}) {
    int64_t outer =
        config.warp.empty() ? config.block[loop] : config.warp[loop];
    schedule.block[loop] = config.block[loop];
    if (config.thread.empty())
      schedule.thread[loop] = loop == K ? outer : std::gcd(outer, maxWidth);
    else
      schedule.thread[loop] = config.thread[loop];
    threads[loop] = schedule.block[loop] / schedule.thread[loop];
    schedule.lanes[loop] = outer / schedule.thread[loop];
  }
  schedule.resources.threads = product_of(threads);
  if (schedule.resources.threads % target.warpSize != 0)
    return makeError("the tiles make {0} threads, which is not a multiple of "
                     "the warp size, {1}",
                     schedule.resources.threads, target.warpSize);
  if (config.warp.empty())
    schedule.lanes = chooseLanes(threads, target.warpSize);
  if (int64_t lanes = product_of(schedule.lanes); lanes != target.warpSize)
    return makeError("the warp tile makes {0} threads, but a warp has {1}",
                     lanes, target.warpSize);
  for (unsigned loop : {M, N, K})
    schedule.warps[loop] = threads[loop] / schedule.lanes[loop];
  for (unsigned loop : {M, N})
    schedule.strip[loop] = std::gcd(schedule.thread[loop], maxWidth);
  return Error::success();
}

static void countResources(MatmulSchedule &schedule, const Target &target) {
  Resources &resources = schedule.resources;
  int64_t rows = schedule.getNumTiles(M);
  int64_t columns = schedule.getNumTiles(N);
  resources.grid = {columns, rows, 1};
  if (rows > target.maxGridSize[1])
    resources.grid = {rows * columns, 1, 1};

  int64_t sharedElements = schedule.stages * schedule.getStageSize();
  if (int64_t parts = schedule.getNumParts(); parts > 1)
    sharedElements = std::max(sharedElements, parts * schedule.block[M] *
                                                  schedule.partialPitch);
  resources.sharedBytes = sharedElements * plan::elementBytes;

  resources.registers =
      overheadRegisters + schedule.thread[M] * schedule.thread[N];
  for (unsigned loop : {M, N})
    resources.registers +=
        schedule.thread[loop] +
        divideCeilSigned(schedule.block[loop] * schedule.block[K],
                         resources.threads);
}

Expected<MatmulSchedule> tilecast::scheduleMatmul(const MatmulProblem &problem,
                                                  const Config &config,
                                                  const Target &target) {
  if (Error error = verify(config))
    return error;
  if (config.block.size() != problem.extents.size())
    return makeError("the tiles have {0} sizes, but the op has {1} loops",
                     config.block.size(), problem.extents.size());
  int64_t stages = config.stages.value_or(2);
  if (stages > 2)
    return makeError("'stages' is {0}, but a matmul can have 1 or 2", stages);

  MatmulSchedule schedule{problem};
  if (Error error = assignThreads(schedule, config, target))
    return error;
  schedule.stages = std::clamp<int64_t>(stages, 1, schedule.getNumTiles(K));
  int64_t vector = config.vector.value_or(maxWidth);
  for (unsigned loop : {M, N})
    schedule.staging[loop] = getStaging(schedule, loop, vector);
  schedule.staging[N].start = schedule.staging[M].size;
  schedule.resultWidth = getAccessWidth(problem, problem.result,
                                        std::gcd(vector, schedule.strip[N]));
  schedule.partialPitch = schedule.block[N] + schedule.strip[N];

  countResources(schedule, target);
  if (Error error = checkLimits(schedule.resources, target))
    return error;
  return schedule;
}
