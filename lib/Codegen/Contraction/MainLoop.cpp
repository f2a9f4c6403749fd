//===- MainLoop.cpp - Summing products in registers -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::contraction;

namespace {
/// The tiles along K that a block steps through.
struct Steps {
  Expr count;
  /// The first may be partial, or even empty if `count` is 0.
  Expr firstK;
  Expr firstDepth;
  /// Where the second starts.
  Expr secondK;
};

class MainLoop {
public:
  explicit MainLoop(Kernel &kernel);
  Sums build();

private:
  Steps getSteps() const;
  Position getSumPosition(size_t index) const;
  ValueId widen(unsigned side, ValueId staged);
  Values loadFragments(const Expr &stage, const Expr &step);
  Values multiply(const Values &fragments, const Values &sums);
  Values multiplyTiles(const Expr &stage, const Values &sums);
  Values runSteps(Values sums);

  Kernel &kernel;
  const Schedule &schedule;
  plan::Builder &b;
  Stager stager;
  /// The thread's first iteration within the block's tile.
  Position corner;
  /// Which part of the reduction the thread has.
  Expr part;
};
} // namespace

MainLoop::MainLoop(Kernel &kernel)
    : kernel(kernel), schedule(kernel.schedule), b(kernel.b), stager(kernel) {
  // Each four lanes make a 2 by 2 square, so that every lane reads the same
  // fragments as a neighbour. Shared memory serves such reads twice as fast.
  int64_t pair = schedule.lanes[M] % 2 == 0 ? 2 : 1;
  Digits id(b.getThreadId());
  Position lane;
  lane[M] = id.take(pair);
  lane[N] = id.take(schedule.lanes[N]);
  lane[M] += id.take(schedule.lanes[M] / pair) * pair;
  lane[K] = id.take(schedule.lanes[K]);
  for (unsigned side : {N, M})
    corner[side] = lane[side] * schedule.strip[side] +
                   id.take(schedule.warps[side]) *
                       (schedule.lanes[side] * schedule.thread[side]);
  part = id.getRest() * schedule.lanes[K] + lane[K];
  corner[K] = part * schedule.thread[K];
}

Steps MainLoop::getSteps() const {
  int64_t depth = schedule.block[K];
  Expr tiles = kernel.getNumTiles(K);
  Expr leading = depth;
  if (kernel.isRagged(K))
    leading = sym::mod(kernel.contraction.getExtent(K) - 1, depth) + 1;
  if (schedule.split == 1)
    return {tiles, 0, leading, leading};

  Expr most = sym::ceilDiv(tiles, schedule.split);
  Expr skipped = kernel.share * most;
  Steps steps;
  steps.count = sym::max(sym::min(most, tiles - skipped), 0);
  steps.secondK = leading + skipped * depth;
  steps.firstK = sym::max(steps.secondK - depth, 0);
  steps.firstDepth = sym::min(steps.secondK, depth);
  if (!steps.count.getRange().isAtLeast(1))
    steps.firstDepth = sym::min(steps.firstDepth, steps.count * depth);
  return steps;
}

/// A thread keeps its sums row by row, as a vector for each strip of columns.
Position MainLoop::getSumPosition(size_t index) const {
  int64_t stripsPerRow = schedule.thread[N] / schedule.strip[N];
  auto [row, strip] = std::div(static_cast<int64_t>(index), stripsPerRow);
  // The lanes' strips alternate, so that a warp's accesses are contiguous.
  int64_t inStrip = row % schedule.strip[M];
  return {corner[M] + ((row - inStrip) * schedule.lanes[M] + inStrip),
          corner[N] + strip * schedule.strip[N] * schedule.lanes[N]};
}

ValueId MainLoop::widen(unsigned side, ValueId staged) {
  const Factor &factor = kernel.contraction.factors[side];
  ValueId value = staged;
  if (factor.node != factor.staged)
    value = kernel
                .evaluate(factor.node, kernel.origin, side,
                          schedule.strip[side], [&](NodeId) { return staged; })
                .front();
  if (mlir::Type type = kernel.contraction.sumType;
      b.getType(value).element != type)
    return b.convert(Arithmetic::ExtUI, value, type);
  return value;
}

/// Loads the thread's strips of both factors, for one of its values of K.
Values MainLoop::loadFragments(const Expr &stage, const Expr &step) {
  Position position = corner;
  position[K] += step;
  Values fragments;
  for (unsigned side : {M, N}) {
    plan::Address address = stager.getAddress(side, stage, position);
    int64_t strip = schedule.strip[side];
    for (int64_t first = 0; first < schedule.thread[side]; first += strip) {
      fragments.push_back(widen(side, b.load(address, strip)));
      address.index += strip * schedule.lanes[side];
    }
  }
  return fragments;
}

/// Adds the outer product of `fragments` to `sums`.
Values MainLoop::multiply(const Values &fragments, const Values &sums) {
  size_t numRowStrips = schedule.thread[M] / schedule.strip[M];
  Values result;
  for (ValueId rows : ArrayRef(fragments).take_front(numRowStrips)) {
    for (int64_t row = 0; row < schedule.strip[M]; ++row) {
      ValueId factor = b.splat(b.slice(rows, row), schedule.strip[N]);
      for (ValueId columns : drop_begin(fragments, numRowStrips))
        result.push_back(b.multiplyAdd(factor, columns, sums[result.size()]));
    }
  }
  return result;
}

Values MainLoop::multiplyTiles(const Expr &stage, const Values &sums) {
  return b.unrolledLoop(schedule.thread[K],
                        schedule.thread[M] * schedule.thread[N], sums,
                        [&](const Expr &step, const Values &carried) {
                          return multiply(loadFragments(stage, step), carried);
                        });
}

Values MainLoop::runSteps(Values sums) {
  Steps steps = getSteps();
  sym::Range counts = steps.count.getRange();
  stager.copyFirst(steps.firstK, steps.firstDepth);
  if (counts.isAtMost(1)) {
    b.barrier();
    sums = multiplyTiles(0, sums);
    if (schedule.getNumParts() > 1)
      b.barrier();
    return sums;
  }

  // Within an iteration, ptxas sinks loads to save registers, and so exposes
  // their latency. It cannot sink them past the barrier into the next one.
  Values fetched = b.guardOrZero(Bound{1, steps.count},
                                 [&] { return stager.fetch(steps.secondK); });
  size_t numSums = sums.size();
  bool fetchesInLoop = !counts.isAtMost(2);
  Values state = std::move(sums);
  if (fetchesInLoop)
    state.append(fetched);
  b.barrier();
  state =
      b.loop(steps.count, state, [&](const Expr &step, const Values &carried) {
        if (fetchesInLoop)
          fetched.assign(carried.begin() + numSums, carried.end());
        Values next =
            multiplyTiles(sym::mod(step, schedule.stages),
                          Values(ArrayRef(carried).take_front(numSums)));
        if (schedule.stages == 1)
          b.barrier();
        Expr nextK = steps.secondK + step * schedule.block[K];
        b.guard(Bound{step + 1, steps.count}, [&] {
          stager.stash(fetched, nextK, sym::mod(step + 1, schedule.stages));
        });
        if (fetchesInLoop)
          next.append(b.guardOrZero(Bound{step + 2, steps.count}, [&] {
            return stager.fetch(nextK + schedule.block[K]);
          }));
        b.barrier();
        return next;
      });
  state.truncate(numSums);
  return state;
}

Sums MainLoop::build() {
  mlir::TypedAttr identity = getIdentity(
      kernel.contraction.getReduction().arithmetic, kernel.contraction.sumType);
  Values sums = runSteps(
      Values(schedule.thread[M] * schedule.thread[N] / schedule.strip[N],
             b.constant(identity, schedule.strip[N])));
  Sums result{{}, part};
  for (auto [index, value] : enumerate(sums))
    result.strips.push_back({{getSumPosition(index), Bound{0, 1}}, value});
  return result;
}

Sums contraction::buildMainLoop(Kernel &kernel) {
  return MainLoop(kernel).build();
}
