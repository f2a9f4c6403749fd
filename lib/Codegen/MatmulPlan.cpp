//===- MatmulPlan.cpp - The matmul kernel's program -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In outline, for one thread:
//
//   fetch step 0's tiles into registers, and stash them in shared memory
//   fetch step 1's
//   for each step t along k:
//     add the products of the stashed tiles to the sums in registers
//     stash step t + 1's in the other stage
//     fetch step t + 2's, and wait for the block
//   add up the threads' parts, if they split the reduction
//   add the initial values, and store
//
// No edge puts a guard on the products. Rows and columns past the end are
// clamped to the last one, and their sums are never stored. The tile that k
// does not fill comes first.
//
//===----------------------------------------------------------------------===//

#include "PlanBuilder.h"

#include "tilecast/Codegen/Matmul.h"
#include "llvm/ADT/bit.h"

using namespace tilecast;
using namespace tilecast::plan;

static constexpr unsigned M = MatmulProblem::M;
static constexpr unsigned N = MatmulProblem::N;
static constexpr unsigned K = MatmulProblem::K;

/// Adding this changes nothing, not even the sign of a zero.
static constexpr float additiveIdentity = -0.0F;

namespace {
/// A position along each loop.
using Point = std::array<Expr, 3>;

/// Neighbouring elements of a block's tile that one thread moves together.
struct Chunk {
  /// From the tile's corner.
  Point position;
  /// False for the threads that are left over.
  Bound exists;
};

/// Takes the digits of a number, least significant first.
class Digits {
public:
  explicit Digits(Expr number) : number(std::move(number)) {}

  Expr take(int64_t base) {
    Expr digit = sym::mod(getRest(), base);
    weight *= base;
    return digit;
  }
  Expr getRest() const { return sym::floorDiv(number, weight); }

private:
  Expr number;
  int64_t weight = 1;
};

class MatmulPlanner {
public:
  MatmulPlanner(const MatmulSchedule &schedule, Plan &plan);
  void build();

private:
  void addBuffers();
  void locateBlock(const cost::Signature &launch);
  void locateThread();
  std::vector<Chunk> divideTile(unsigned fastLoop, unsigned slowLoop,
                                int64_t width, int64_t run) const;

  Address getGlobal(unsigned buffer, const Point &point) const;
  Expr getStaged(unsigned loop, const Expr &stage, const Point &point) const;
  Point getSumPosition(size_t index) const;

  Values fetch(const Expr &firstK, int64_t depth);
  void stash(const Values &fetched, const Expr &stage);
  Values loadFragments(const Expr &stage, const Expr &step);
  Values multiply(const Values &fragments, const Values &sums);
  Values multiplyTiles(const Expr &stage, const Values &sums);
  Values runTiles();

  llvm::SmallVector<Bound, 3> getResultBounds(const Point &position) const;
  ValueId loadInitial(const Point &position);
  void storeResult(ValueId value, const Point &position);
  void addUpParts(const Values &sums);
  void finishSums(const Values &sums);

  const MatmulSchedule &schedule;
  const MatmulProblem &problem;
  Builder b;
  unsigned initialBuffer = MatmulProblem::Result;
  unsigned sharedBuffer = 0;
  Expr threadId;
  /// The corner of the block's tile in the result.
  Point origin;
  /// The thread's first iteration within the block's tile.
  Point corner;
  /// Which part of the reduction the thread has.
  Expr part;
  /// What the thread copies of each operand's tile.
  std::array<std::vector<Chunk>, 2> chunks;
};
} // namespace

MatmulPlanner::MatmulPlanner(const MatmulSchedule &schedule, Plan &plan)
    : schedule(schedule), problem(schedule.problem), b(plan) {
  plan.resources = schedule.resources;
  cost::Signature launch = plan.getSignature();
  threadId = launch.getThreadId(0);
  addBuffers();
  locateBlock(launch);
  locateThread();
  for (const Staging &staging : schedule.staging)
    chunks[staging.loop] =
        divideTile(staging.fastLoop, staging.fastLoop == K ? staging.loop : K,
                   staging.width, staging.run);
}

//===----------------------------------------------------------------------===//
// Who does what, and where it is
//===----------------------------------------------------------------------===//

static const MatmulOperand &getOperand(const MatmulProblem &problem,
                                       unsigned argument) {
  if (argument == MatmulProblem::Lhs)
    return problem.lhs;
  return argument == MatmulProblem::Rhs ? problem.rhs : problem.result;
}

void MatmulPlanner::addBuffers() {
  if (problem.hasInitialBuffer)
    initialBuffer = MatmulProblem::Initial;
  for (unsigned argument = 0; argument <= initialBuffer; ++argument) {
    const auto &[loops, strides, offset, alignment] =
        getOperand(problem, argument);
    b.addBuffer({argument,
                 {problem.extents[loops[0]], problem.extents[loops[1]]},
                 {strides[0], strides[1]},
                 offset});
  }
  sharedBuffer = b.addBuffer(
      {std::nullopt, {schedule.resources.sharedBytes / elementBytes}, {1}});
}

void MatmulPlanner::locateBlock(const cost::Signature &launch) {
  // The rows are along y, unless there are too many for that.
  Digits id(launch.getBlockId(0));
  origin[N] = id.take(schedule.getNumTiles(N)) * schedule.block[N];
  origin[M] = (id.getRest() + launch.getBlockId(1)) * schedule.block[M];
}

void MatmulPlanner::locateThread() {
  // Each four lanes make a 2 by 2 square, so that every lane reads the same
  // fragments as a neighbour. Shared memory serves such reads twice as fast.
  int64_t pair = schedule.lanes[M] % 2 == 0 ? 2 : 1;
  Digits id(threadId);
  Point lane;
  lane[M] = id.take(pair);
  lane[N] = id.take(schedule.lanes[N]);
  lane[M] += id.take(schedule.lanes[M] / pair) * pair;
  lane[K] = id.take(schedule.lanes[K]);
  for (unsigned loop : {N, M})
    corner[loop] = lane[loop] * schedule.strip[loop] +
                   id.take(schedule.warps[loop]) *
                       (schedule.lanes[loop] * schedule.thread[loop]);
  part = id.getRest() * schedule.lanes[K] + lane[K];
  corner[K] = part * schedule.thread[K];
}

std::vector<Chunk> MatmulPlanner::divideTile(unsigned fastLoop,
                                             unsigned slowLoop, int64_t width,
                                             int64_t run) const {
  int64_t count = schedule.block[fastLoop] / width * schedule.block[slowLoop];
  std::vector<Chunk> result;
  for (int64_t first = 0; first < count; first += schedule.resources.threads) {
    Digits number(threadId + first);
    Point position;
    position[fastLoop] = number.take(run) * width;
    position[slowLoop] = number.take(schedule.block[slowLoop]);
    if (run * width < schedule.block[fastLoop])
      position[fastLoop] += number.getRest() * (run * width);
    result.push_back({position, {threadId, count - first}});
  }
  return result;
}

Address MatmulPlanner::getGlobal(unsigned buffer, const Point &point) const {
  const auto &[row, column] = getOperand(problem, buffer).loops;
  return {buffer, {point[row], point[column]}};
}

/// Where shared memory has `point` of the tile of the operand along `loop`.
Expr MatmulPlanner::getStaged(unsigned loop, const Expr &stage,
                              const Point &point) const {
  const Staging &staging = schedule.staging[loop];
  return stage * schedule.getStageSize() + staging.start +
         point[K] * schedule.block[loop] + point[loop] +
         sym::floorDiv(point[K], staging.rowsPerGroup) * staging.padding;
}

/// A thread keeps its sums row by row, as a vector for each strip of columns.
Point MatmulPlanner::getSumPosition(size_t index) const {
  int64_t stripsPerRow = schedule.thread[N] / schedule.strip[N];
  auto [row, strip] = std::div(static_cast<int64_t>(index), stripsPerRow);
  // The lanes' strips alternate, so that a warp's accesses are contiguous.
  int64_t inStrip = row % schedule.strip[M];
  return {corner[M] + ((row - inStrip) * schedule.lanes[M] + inStrip),
          corner[N] + strip * schedule.strip[N] * schedule.lanes[N]};
}

//===----------------------------------------------------------------------===//
// The reduction
//===----------------------------------------------------------------------===//

/// Loads the thread's chunks of the tiles that hold `depth` values of k from
/// `firstK` on.
Values MatmulPlanner::fetch(const Expr &firstK, int64_t depth) {
  Values fetched;
  for (const Staging &staging : schedule.staging) {
    unsigned loop = staging.loop;
    int64_t last =
        problem.extents[loop] - (staging.fastLoop == loop ? staging.width : 1);
    for (const Chunk &chunk : chunks[loop]) {
      Point point;
      point[loop] = origin[loop] + chunk.position[loop];
      if (problem.extents[loop] % schedule.block[loop] != 0)
        point[loop] = sym::min(point[loop], last);
      point[K] = firstK + chunk.position[K];
      llvm::SmallVector<Bound, 2> bounds = {chunk.exists};
      if (depth < schedule.block[K])
        bounds.push_back({chunk.position[K], depth});
      // Both operands are padded, so that the padding's products are the
      // identity whatever the data: -0 times +0.
      fetched.append(b.guard(bounds, loop == M ? additiveIdentity : 0.0F, [&] {
        return Values{b.load(getGlobal(loop, point), staging.width)};
      }));
    }
  }
  return fetched;
}

void MatmulPlanner::stash(const Values &fetched, const Expr &stage) {
  const ValueId *next = fetched.begin();
  for (const Staging &staging : schedule.staging) {
    for (const Chunk &chunk : chunks[staging.loop]) {
      ValueId value = *next++;
      Expr index = getStaged(staging.loop, stage, chunk.position);
      b.guard(chunk.exists, [&] {
        if (staging.fastLoop != K)
          return b.store(value, {sharedBuffer, {index}});
        for (int64_t lane = 0; lane < staging.width; ++lane)
          b.store(
              b.slice(value, lane, 1),
              {sharedBuffer, {index + lane * schedule.block[staging.loop]}});
      });
    }
  }
}

/// Loads the thread's strips of both operands, for one of its values of k.
Values MatmulPlanner::loadFragments(const Expr &stage, const Expr &step) {
  Point point = corner;
  point[K] += step;
  Values fragments;
  for (unsigned loop : {M, N}) {
    Expr index = getStaged(loop, stage, point);
    for (int64_t first = 0; first < schedule.thread[loop];
         first += schedule.strip[loop])
      fragments.push_back(
          b.load({sharedBuffer, {index + first * schedule.lanes[loop]}},
                 schedule.strip[loop]));
  }
  return fragments;
}

/// Adds the outer product of `fragments` to `sums`.
Values MatmulPlanner::multiply(const Values &fragments, const Values &sums) {
  size_t numRowStrips = schedule.thread[M] / schedule.strip[M];
  Values result;
  for (ValueId rows : llvm::ArrayRef(fragments).take_front(numRowStrips)) {
    for (int64_t row = 0; row < schedule.strip[M]; ++row) {
      ValueId factor = b.splat(b.slice(rows, row, 1), schedule.strip[N]);
      for (ValueId columns : llvm::drop_begin(fragments, numRowStrips))
        result.push_back(b.fma(factor, columns, sums[result.size()]));
    }
  }
  return result;
}

Values MatmulPlanner::multiplyTiles(const Expr &stage, const Values &sums) {
  return b.unrolledLoop(schedule.thread[K],
                        schedule.thread[M] * schedule.thread[N], sums,
                        [&](const Expr &step, const Values &carried) {
                          return multiply(loadFragments(stage, step), carried);
                        });
}

/// Returns the thread's sums over all of k.
Values MatmulPlanner::runTiles() {
  int64_t numTiles = schedule.getNumTiles(K);
  int64_t depth = schedule.block[K];
  int64_t firstDepth = problem.extents[K] - (numTiles - 1) * depth;
  size_t numSums = schedule.thread[M] * schedule.thread[N] / schedule.strip[N];
  Values state(numSums, b.constant(additiveIdentity, schedule.strip[N]));
  stash(fetch(0, firstDepth), 0);
  if (numTiles == 1) {
    b.barrier();
    return multiplyTiles(0, state);
  }

  // Within an iteration, ptxas sinks loads to save registers, and so exposes
  // their latency. It cannot sink them past the barrier into the next one.
  Values fetched = fetch(firstDepth, depth);
  bool fetchesInLoop = numTiles > 2;
  if (fetchesInLoop)
    state.append(fetched);
  b.barrier();
  state = b.loop(numTiles, state, [&](const Expr &tile, const Values &carried) {
    if (fetchesInLoop)
      fetched.assign(carried.begin() + numSums, carried.end());
    Values next =
        multiplyTiles(sym::mod(tile, schedule.stages),
                      Values(llvm::ArrayRef(carried).take_front(numSums)));
    if (schedule.stages == 1)
      b.barrier();
    b.guard(Bound{tile + 1, numTiles},
            [&] { stash(fetched, sym::mod(tile + 1, schedule.stages)); });
    if (fetchesInLoop)
      next.append(b.guard(Bound{tile + 2, numTiles}, /*fallback=*/0, [&] {
        return fetch(firstDepth + (tile + 1) * depth, depth);
      }));
    b.barrier();
    return next;
  });
  state.truncate(numSums);
  return state;
}

//===----------------------------------------------------------------------===//
// The result
//===----------------------------------------------------------------------===//

llvm::SmallVector<Bound, 3>
MatmulPlanner::getResultBounds(const Point &position) const {
  llvm::SmallVector<Bound, 3> bounds;
  for (unsigned loop : {M, N})
    if (problem.extents[loop] % schedule.block[loop] != 0)
      bounds.push_back({origin[loop] + position[loop], problem.extents[loop]});
  return bounds;
}

/// The initial values of the strip at `position` in the block's tile.
ValueId MatmulPlanner::loadInitial(const Point &position) {
  if (problem.fillBits)
    return b.constant(llvm::bit_cast<float>(*problem.fillBits),
                      schedule.strip[N]);
  Values pieces;
  for (int64_t lane = 0; lane < schedule.strip[N];
       lane += schedule.resultWidth) {
    Point piece = {position[M], position[N] + lane};
    pieces.append(b.guard(getResultBounds(piece), 0, [&] {
      return Values{b.load(getGlobal(initialBuffer, {origin[M] + piece[M],
                                                     origin[N] + piece[N]}),
                           schedule.resultWidth)};
    }));
  }
  return b.concatenate(pieces);
}

void MatmulPlanner::storeResult(ValueId value, const Point &position) {
  for (int64_t lane = 0; lane < schedule.strip[N];
       lane += schedule.resultWidth) {
    Point piece = {position[M], position[N] + lane};
    b.guard(getResultBounds(piece), [&] {
      b.store(b.slice(value, lane, schedule.resultWidth),
              getGlobal(MatmulProblem::Result,
                        {origin[M] + piece[M], origin[N] + piece[N]}));
    });
  }
}

/// Passes the parts through shared memory, and adds them in a fixed order.
void MatmulPlanner::addUpParts(const Values &sums) {
  auto getAddress = [&](const Expr &whose, const Point &position) {
    return Address{
        sharedBuffer,
        {(whose * schedule.block[M] + position[M]) * schedule.partialPitch +
         position[N]}};
  };
  // The parts overwrite the staged tiles; a loop over them ended with a wait.
  if (schedule.getNumTiles(K) == 1)
    b.barrier();
  for (auto [index, sum] : llvm::enumerate(sums))
    b.store(sum, getAddress(part, getSumPosition(index)));
  b.barrier();

  int64_t width = schedule.strip[N];
  for (const Chunk &chunk : divideTile(N, M, width, schedule.block[N] / width))
    b.guard(chunk.exists, [&] {
      Values total = b.unrolledLoop(
          schedule.getNumParts(), width, {loadInitial(chunk.position)},
          [&](const Expr &whose, const Values &carried) {
            ValueId addend = b.load(getAddress(whose, chunk.position), width);
            return Values{b.add(carried.front(), addend)};
          });
      storeResult(total.front(), chunk.position);
    });
}

/// Adding the initial values last, even zeros, also leaves ptxas free to put
/// the sums in any register bank: they are not what is loaded or stored.
void MatmulPlanner::finishSums(const Values &sums) {
  // A load cannot pass a store, so they go in batches that overlap their waits.
  constexpr size_t batchSize = 8;
  for (size_t first = 0; first < sums.size(); first += batchSize) {
    auto batch = llvm::seq(first, std::min(first + batchSize, sums.size()));
    Values initial;
    for (size_t index : batch)
      initial.push_back(loadInitial(getSumPosition(index)));
    for (size_t index : batch)
      storeResult(b.add(initial[index - first], sums[index]),
                  getSumPosition(index));
  }
}

void MatmulPlanner::build() {
  Values sums = runTiles();
  if (schedule.getNumParts() > 1)
    addUpParts(sums);
  else
    finishSums(sums);
}

Plan tilecast::planMatmul(const MatmulSchedule &schedule) {
  Plan plan;
  MatmulPlanner(schedule, plan).build();
  return plan;
}
