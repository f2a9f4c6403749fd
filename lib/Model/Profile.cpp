//===- Profile.cpp - How often each region runs ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Profile.h"

#include "llvm/ADT/Sequence.h"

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
using ThreadValues = SmallVector<int64_t, 256>;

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
  std::vector<int64_t> orderIrregular(unsigned slot, int64_t step,
                                      int64_t count) const;
  void integrateAlong(unsigned slot, int64_t step, int64_t count,
                      size_t maxSamples, function_ref<void()> walkHere);
  double getWork(size_t begin) const;
  std::vector<Runs> sumRuns(size_t begin) const;

  /// `formula` in every thread, or once if it is the same in all.
  ThreadValues evaluate(unsigned formula) const;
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

ThreadValues Walker::evaluate(unsigned formula) const {
  if (std::optional<int64_t> value = evaluator.findBlockWide(formula, point))
    return {*value};
  ThreadValues values;
  values.resize_for_overwrite(geometry.getThreads());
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
    for (int64_t value : reverse(warp))
      above = above << 1 | uint64_t(bound - value) >> 63;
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

/// Whether `expr` can both rise and fall with `index`.
static bool mayTurn(const sym::Expr &expr, const sym::Symbol &index) {
  unsigned uses = 0;
  for (const sym::Term &term : expr.getTerms()) {
    for (const sym::Atom &atom : term.factors) {
      uses += atom == index;
      for (const sym::Expr &operand : atom.getOperands()) {
        if (!operand.dependsOn(index))
          continue;
        if (atom.getKind() == sym::AtomKind::Mod ||
            atom.getKind() == sym::AtomKind::BitAnd || mayTurn(operand, index))
          return true;
        ++uses;
      }
    }
  }
  return uses > 1;
}

/// Whether `values` both rise and fall, other than only at their two ends.
static bool turns(ArrayRef<int64_t> values) {
  return !is_sorted(values) && !is_sorted(values, std::greater<>()) &&
         !all_equal(values.drop_front().drop_back());
}

/// Samples of a periodic or banded index say nothing of what lies between them.
/// For such an index this gives evenly spread values, ordered so that those
/// which run alike are neighbours. For any other it gives none.
std::vector<int64_t> Walker::orderIrregular(unsigned slot, int64_t step,
                                            int64_t count) const {
  constexpr size_t maxFormulas = 8;
  const std::optional<sym::Symbol> &index = program.formulas.getSymbol(slot);
  if (count < 4 || !index)
    return {};
  SmallVector<unsigned, maxFormulas> formulas;
  for (const Region &region : drop_begin(program.regions))
    if (const Formula &formula = program.formulas[region.formula];
        formulas.size() < maxFormulas && formula.uses(slot) &&
        !is_contained(formulas, region.formula) &&
        mayTurn(formula.expr, *index))
      formulas.push_back(region.formula);
  if (formulas.empty())
    return {};

  // One from each of equal strata, at random so as not to follow a period.
  int64_t numProbes = std::min<int64_t>(count, slot < numIdSlots ? 4096 : 256);
  auto getEdge = [&](int64_t probe) {
    return (count / numProbes * probe) +
           (count % numProbes * probe / numProbes);
  };
  std::vector<int64_t> probes(numProbes);
  for (int64_t probe = 0, edge = 0; probe < numProbes; ++probe) {
    int64_t first = edge;
    edge = numProbes == count ? probe + 1 : getEdge(probe + 1);
    uint64_t width = edge - first;
    probes[probe] =
        step * (first + (width == 1 ? 0 : int64_t(scramble(probe) % width)));
  }
  std::vector<std::vector<int64_t>> keys;
  for (unsigned formula : formulas) {
    std::vector<int64_t> values(numProbes);
    evaluator.evaluateAlong(formula, point, slot, probes, values);
    if (turns(values))
      keys.push_back(std::move(values));
  }
  if (keys.empty())
    return {};
  auto order = to_vector(seq(probes.size()));
  // By the first key, and then by the next. Most keys are conditions.
  for (const std::vector<int64_t> &key : reverse(keys)) {
    std::vector<std::pair<int64_t, size_t>> sorted;
    sorted.reserve(order.size());
    bool isCondition =
        all_of(key, [](int64_t value) { return value == 0 || value == 1; });
    for (int64_t pass = 0; pass <= int64_t(isCondition); ++pass)
      for (auto [rank, probe] : enumerate(order))
        if (!isCondition || key[probe] == pass)
          sorted.emplace_back(key[probe], rank);
    if (!isCondition)
      std::sort(sorted.begin(), sorted.end());
    auto previous = order;
    for (auto [probe, entry] : zip(order, sorted))
      probe = previous[entry.second];
  }
  std::vector<int64_t> ordered;
  for (size_t position : order)
    ordered.push_back(probes[position]);
  return ordered;
}

/// Integrates over the first `count` multiples of `step` in `slot`.
void Walker::integrateAlong(unsigned slot, int64_t step, int64_t count,
                            size_t maxSamples, function_ref<void()> walkHere) {
  constexpr size_t irregularSamples = 32;
  std::vector<int64_t> order;
  if (maxSamples > 1)
    order = orderIrregular(slot, step, count);
  if (order.empty())
    return integrate(count, maxSamples, [&](int64_t index) {
      point[slot] = index * step;
      walkHere();
    });
  size_t begin = visits.size();
  integrate(int64_t(order.size()), irregularSamples, [&](int64_t position) {
    point[slot] = order[position];
    walkHere();
  });
  for (Visit &visit : drop_begin(visits, begin))
    visit.weight = std::min(visit.weight * double(count) / double(order.size()),
                            maxWeight);
}

void Walker::walkLoop(unsigned id, const Mask &mask, double weight) {
  const Region &loop = program.regions[id];
  ThreadValues counts = evaluate(loop.formula);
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
  integrateAlong(loop.slot, loop.step, least, loop.steersControl ? 8 : 1,
                 [&] { walk(id, mask, weight); });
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
  integrateAlong(blockSlot + axis, 1, geometry.grid[axis],
                 steers(axis) ? 14 / axes : 1, [&] { walkGrid(axis - 1); });
}

Profile Walker::run() {
  visits.reserve(4 * program.regions.size());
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
