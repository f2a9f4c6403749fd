//===- Profile.cpp - How often each region runs ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Profile.h"

#include <cmath>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

static constexpr unsigned maxExemplars = 4;
/// Sampling gets coarser after this many visits, and stops at four times that.
static constexpr size_t visitBudget = 1500;
/// Sampling stops once no gap can hide more than this share of the work.
static constexpr double tolerance = 0.005;
/// Keeps deep nests of long loops from overflowing to infinity.
static constexpr double maxWeight = 1e60;

namespace {
/// One run of a region that stands for `weight` of them.
struct Visit {
  unsigned region;
  double weight;
  double warps, threads;
  Point point;
  Mask mask;
};

class Walker {
public:
  explicit Walker(const Evaluator &evaluator)
      : evaluator(evaluator), program(evaluator.program),
        geometry(evaluator.geometry), point(evaluator.getOrigin()) {}

  Profile run();

private:
  void walkGrid(int axis);
  void walkBlock();
  void walk(unsigned region, const Mask &mask, double weight);
  void walkLoop(unsigned region, const Mask &mask, double weight);
  void walkBranch(unsigned region, const Mask &mask, double weight);
  void integrate(int64_t count, size_t maxSamples,
                 function_ref<void(int64_t)> walkAt);
  double getWork(size_t begin) const;
  std::vector<Runs> sumRuns(size_t begin) const;

  /// `formula` in every thread, or once if it is the same in all.
  SmallVector<int64_t, 0> evaluate(unsigned formula) const;
  /// The threads of `mask` whose value is above `bound`.
  Mask selectAbove(Mask mask, ArrayRef<int64_t> values, int64_t bound) const;

  const Evaluator &evaluator;
  const Program &program;
  const Geometry &geometry;
  Point point;
  std::vector<Visit> visits;
  Profile profile;
  double heaviestWork = -1;
};
} // namespace

SmallVector<int64_t, 0> Walker::evaluate(unsigned formula) const {
  SmallVector<int64_t, 0> values;
  values.resize_for_overwrite(
      program.formulas[formula].variesByThread ? geometry.getThreads() : 1);
  evaluator.evaluateThreads(formula, point, 0, values);
  return values;
}

Mask Walker::selectAbove(Mask mask, ArrayRef<int64_t> values,
                         int64_t bound) const {
  if (values.size() == 1)
    return values[0] > bound ? mask : Mask(mask.size());
  for (uint64_t &lanes : mask) {
    uint64_t above = 0;
    ArrayRef<int64_t> warp = values.take_front(geometry.warpSize);
    for (size_t lane = 0; lane < warp.size(); ++lane)
      above |= uint64_t(warp[lane] > bound) << lane;
    lanes &= above;
    values = values.drop_front(warp.size());
  }
  return mask;
}

double Walker::getWork(size_t begin) const {
  double work = 0;
  for (const Visit &visit : drop_begin(visits, begin))
    work += visit.weight *
            (visit.warps + visit.threads / double(geometry.warpSize)) *
            (program.regions[visit.region].usage.issue + 1);
  return work;
}

/// Walks some of the indices below `count`, and weights their visits so that
/// they stand for all, by the trapezoid rule.
void Walker::integrate(int64_t count, size_t maxSamples,
                       function_ref<void(int64_t)> walkAt) {
  struct Sample {
    int64_t index;
    size_t begin, end;
    double work;
  };
  SmallVector<Sample, 16> samples;
  auto add = [&](int64_t index) {
    auto *place = partition_point(
        samples, [&](const Sample &sample) { return sample.index < index; });
    if (place != samples.end() && place->index == index)
      return;
    size_t begin = visits.size();
    walkAt(index);
    samples.insert(place, {index, begin, visits.size(), getWork(begin)});
  };
  if (count <= 0)
    return;
  // The golden section is the least likely place to line up with a period.
  add(int64_t(double(count) * 0.382));
  if (maxSamples > 1 && visits.size() < 4 * visitBudget) {
    add(0);
    add(count - 1);
  }

  while (samples.size() < maxSamples && visits.size() < visitBudget) {
    double total = 0, worst = 0;
    int64_t low = 0, high = 0;
    for (auto [left, right] : zip(samples, drop_begin(samples))) {
      auto gap = double(right.index - left.index);
      total += gap * (left.work + right.work) / 2;
      if (double doubt = (gap - 1) * std::abs(left.work - right.work);
          doubt > worst)
        std::tie(worst, low, high) = {doubt, left.index, right.index};
    }
    if (worst <= total * tolerance)
      break;
    // The first and the last are often the only ones that differ.
    add(high == count - 1 ? high - 1 : low == 0 ? 1 : low + (high - low) / 2);
  }

  for (size_t i = 0; i < samples.size(); ++i) {
    auto getEdge = [&](size_t right) {
      if (right == 0 || right == samples.size())
        return right == 0 ? 0 : double(count);
      return double(samples[right - 1].index + samples[right].index + 1) / 2;
    };
    for (size_t visit = samples[i].begin; visit < samples[i].end; ++visit)
      visits[visit].weight = std::min(
          visits[visit].weight * (getEdge(i + 1) - getEdge(i)), maxWeight);
  }
}

void Walker::walkLoop(unsigned id, const Mask &mask, double weight) {
  const Region &loop = program.regions[id];
  SmallVector<int64_t, 0> counts = evaluate(loop.formula);
  int64_t least = counts[0], most = counts[0];
  if (counts.size() > 1) {
    least = INT64_MAX, most = 0;
    for (auto [warp, lanes] : enumerate(mask))
      for (uint64_t rest = lanes; rest; rest &= rest - 1) {
        int64_t count = counts[warp * geometry.warpSize + countr_zero(rest)];
        least = std::min(least, count);
        most = std::max(most, count);
      }
  }
  // Every thread runs the first `least` iterations.
  integrate(least, loop.steersControl ? 8 : 1, [&](int64_t iteration) {
    point[loop.slot] = iteration * loop.step;
    walk(id, mask, weight);
  });
  least = std::max<int64_t>(least, 0);
  integrate(most - least, 6, [&](int64_t extra) {
    point[loop.slot] = (least + extra) * loop.step;
    walk(id, selectAbove(mask, counts, least + extra), weight);
  });
  point[loop.slot] = 0;
}

void Walker::walkBranch(unsigned id, const Mask &mask, double weight) {
  const Region &side = program.regions[id];
  Mask chosen = selectAbove(mask, evaluate(side.formula), 0);
  double chance =
      std::clamp(evaluator.getValue(side.chance).value_or(0.5), 0., 1.);
  if (side.kind == Region::Kind::Otherwise) {
    Mask others = mask;
    for (auto [lanes, taken] : zip(others, chosen))
      lanes &= ~taken;
    walk(id, others, weight);
    chance = 1 - chance;
  }
  if (chance == 1 || chance == 0 || !side.chanceVariesByThread)
    return walk(id, chosen, weight * chance);

  // A warp runs the side if any lane does, and then with some of its lanes.
  double anyLane = -std::expm1(double(geometry.warpSize) * std::log1p(-chance));
  for (auto [warp, lanes] : enumerate(chosen)) {
    uint64_t kept = 0;
    for (int64_t lane = 0; lane < geometry.warpSize; ++lane)
      if (double(scramble((id * 4096 + warp) * 64 + lane)) * 0x1p-64 <
          chance / anyLane)
        kept |= uint64_t(1) << lane;
    lanes &= lanes & kept ? kept : -lanes;
  }
  walk(id, chosen, weight * anyLane);
}

void Walker::walk(unsigned id, const Mask &mask, double weight) {
  double warps = 0, threads = 0;
  for (uint64_t lanes : mask) {
    warps += lanes != 0;
    threads += popcount(lanes);
  }
  if (warps == 0 || weight == 0)
    return;
  visits.push_back({id, weight, warps, threads, point, mask});
  for (unsigned child : program.regions[id].children) {
    if (program.regions[child].kind == Region::Kind::Loop)
      walkLoop(child, mask, weight);
    else
      walkBranch(child, mask, weight);
  }
}

std::vector<Runs> Walker::sumRuns(size_t begin) const {
  std::vector<Runs> result(program.regions.size());
  for (const Visit &visit : drop_begin(visits, begin)) {
    Runs &runs = result[visit.region];
    runs.block += visit.weight;
    runs.warps += visit.weight * visit.warps;
    runs.threads += visit.weight * visit.threads;
  }
  return result;
}

void Walker::walkBlock() {
  Mask mask;
  for (int64_t left = geometry.getThreads(); left > 0;
       left -= geometry.warpSize)
    mask.push_back(
        maskTrailingOnes<uint64_t>(std::min(left, geometry.warpSize)));
  size_t begin = visits.size();
  walk(0, mask, 1);
  if (double work = getWork(begin); work > heaviestWork) {
    heaviestWork = work;
    profile.heaviest = sumRuns(begin);
  }
}

void Walker::walkGrid(int axis) {
  if (axis < 0)
    return walkBlock();
  auto steers = [&](int other) {
    return geometry.grid[other] > 1 &&
           any_of(drop_begin(program.regions), [&](const Region &region) {
             return program.formulas[region.formula].uses(blockSlot + other);
           });
  };
  size_t axes = steers(0) + steers(1) + steers(2);
  integrate(geometry.grid[axis], steers(axis) ? 14 / axes : 1, [&](int64_t id) {
    point[blockSlot + axis] = id;
    walkGrid(axis - 1);
  });
}

Profile Walker::run() {
  walkGrid(2);
  for (Visit &visit : visits)
    visit.weight /= geometry.getBlocks();
  profile.mean = sumRuns(0);
  profile.imbalance = std::clamp(heaviestWork / getWork(0), 1., 1e30);

  profile.exemplars.resize(program.regions.size());
  for (Visit &visit : visits) {
    auto &exemplars = profile.exemplars[visit.region];
    double weight = visit.weight * visit.warps;
    auto *same = find_if(exemplars, [&](const Exemplar &exemplar) {
      return exemplar.mask == visit.mask;
    });
    if (same != exemplars.end())
      same->weight += weight;
    else
      exemplars.push_back(
          {std::move(visit.point), std::move(visit.mask), weight});
  }
  for (auto &exemplars : profile.exemplars) {
    llvm::sort(exemplars, [](const Exemplar &a, const Exemplar &b) {
      return std::tie(a.weight, a.mask) > std::tie(b.weight, b.mask);
    });
    while (exemplars.size() > maxExemplars ||
           (exemplars.size() > 1 &&
            exemplars.back().weight < 0.02 * exemplars.front().weight))
      exemplars.pop_back();
  }
  return std::move(profile);
}

Profile model::computeProfile(const Evaluator &evaluator) {
  return Walker(evaluator).run();
}
