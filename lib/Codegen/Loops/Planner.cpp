//===- Planner.cpp - The general kernel's program -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In outline, for one thread:
//
//   copy the transposed reads' tiles to shared memory, and wait for the block
//   load what does not depend on a reduction loop
//   for each sweep:
//     for each of the block's tiles along the reduction loops:
//       load the thread's points, and then accumulate or store them
//     combine the threads' parts
//   in one of those threads: add the initial values, evaluate the rest, store
//
// A point that is out of range is neither loaded nor accumulated nor stored.
//
//===----------------------------------------------------------------------===//

#include "Planner.h"

#include "Exchange.h"
#include "SecondPass.h"
#include "StagedTile.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <unordered_map>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;
using plan::Address;
using plan::ValueId;
using plan::Values;

namespace {
/// A leaf's value at each of a thread's points along `axes`.
struct Held {
  ArrayRef<unsigned> axes;
  Values values;
};

class Planner {
public:
  /// `problem` is the space's, with any workspaces among its operands.
  Planner(plan::Plan &plan, const Problem &problem, const Space &space,
          const Schedule &schedule, const Target &target, const Expr &blocks,
          const SecondPass *secondPass)
      : problem(problem), space(space), schedule(schedule),
        secondPass(secondPass),
        builder(plan, problem, target, {blocks, 1, 1}, schedule.threads),
        tile(builder, space, schedule, blocks),
        exchange(builder, space, schedule, tile), held(problem.nodes.size()),
        numResults(schedule.countPoints(space.parallelAxes)) {}

  void run();

private:
  using Locator = function_ref<Address(const Coordinates &)>;
  using Producer = function_ref<ValueId(const Coordinates &)>;

  ValueId getLeaf(NodeId leaf, const Coordinates &point) const;
  Values evaluate(ArrayRef<NodeId> roots, const Coordinates &point);
  void load(const Access &read, int64_t width, const Bounds &extraBounds,
            bool isGuarded, Locator locate);
  void load(const Access &read, const Bounds &extraBounds = {});
  void store(const Element &element, unsigned axis, int64_t width,
             ArrayRef<Coordinates> points, Producer produce);
  void store(ArrayRef<Access> writes, ArrayRef<Coordinates> points);
  void stageTiles();
  void loadInvariants();

  void hold(ArrayRef<NodeId> reductions, const Values &values);
  Values start(const Sweep &sweep);
  void fold(const Sweep &sweep, const Coordinates &point, Values &sums);
  void reduce(const Sweep &sweep, const Coordinates &point, Values &sums);
  void loadSwept(const Access &read, const Expr &step);
  Values runTile(const Sweep &sweep, const Expr &step, Values sums);
  Values runSteps(const Sweep &sweep, ArrayRef<unsigned> axes,
                  const Expr &outerStep, const Values &sums);
  void addInitialValues(const Sweep &sweep, ArrayRef<Coordinates> points);
  void runSweep(const Sweep &sweep);

  void storeParts(ArrayRef<Coordinates> points);
  void finish();

  const Problem &problem;
  const Space &space;
  const Schedule &schedule;
  const SecondPass *secondPass;
  plan::Builder builder;
  ThreadTile tile;
  Exchange exchange;
  SmallVector<StagedTile, 0> stagedTiles;
  /// For each node.
  std::vector<Held> held;
  /// The points of the parallel loops that a thread has. Accumulators are kept
  /// in one list: those of the first reduction, then of the second, and so on.
  size_t numResults;
};
} // namespace

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

ValueId Planner::getLeaf(NodeId leaf, const Coordinates &point) const {
  return held[leaf].values[tile.getIndex(held[leaf].axes, point)];
}

Values Planner::evaluate(ArrayRef<NodeId> roots, const Coordinates &point) {
  return builder.evaluate(roots, tile.getPoint(point),
                          [&](NodeId leaf) { return getLeaf(leaf, point); });
}

void Planner::load(const Access &read, int64_t width, const Bounds &extraBounds,
                   bool isGuarded, Locator locate) {
  Held &result = held[read.node];
  result = {read.axes, Values(schedule.countPoints(read.axes))};
  tile.forEachCell(read.axes, [&](Bounds bounds, ArrayRef<Coordinates> points) {
    if (!isGuarded)
      bounds.clear();
    bounds.append(extraBounds);
    // Windows overlap, so one load may serve several points.
    SmallVector<unsigned> sources;
    Values loaded = builder.guardOrZero(bounds, [&] {
      Values values;
      std::unordered_map<Expr, unsigned, sym::Hash> known;
      for (const Coordinates &point : points) {
        if (point[read.vectorAxis] % width != 0)
          continue;
        Address address = locate(point);
        auto [entry, isNew] = known.try_emplace(address.index, values.size());
        if (isNew)
          values.push_back(builder.load(std::move(address), width));
        sources.push_back(entry->second);
      }
      return values;
    });
    Values scalars;
    for (ValueId value : loaded)
      for (int64_t lane = 0; lane < width; ++lane)
        scalars.push_back(builder.slice(value, lane));
    const unsigned *source = sources.begin();
    for (Coordinates point : points) {
      if (point[read.vectorAxis] % width != 0)
        continue;
      for (int64_t lane = 0; lane < width; ++lane, ++point[read.vectorAxis])
        result.values[tile.getIndex(read.axes, point)] =
            scalars[*source * width + lane];
      ++source;
    }
  });
}

void Planner::load(const Access &read, const Bounds &extraBounds) {
  load(read, schedule.getWidth(read), extraBounds, /*isGuarded=*/true,
       [&](const Coordinates &point) {
         return builder.getAddress(read.element, tile.getPoint(point));
       });
}

void Planner::store(const Element &element, unsigned axis, int64_t width,
                    ArrayRef<Coordinates> points, Producer produce) {
  for (const Coordinates &first : points) {
    if (first[axis] % width != 0)
      continue;
    Values lanes;
    Coordinates point = first;
    for (int64_t lane = 0; lane < width; ++lane, ++point[axis])
      lanes.push_back(produce(point));
    builder.store(builder.concatenate(lanes),
                  builder.getAddress(element, tile.getPoint(first)));
  }
}

void Planner::store(ArrayRef<Access> writes, ArrayRef<Coordinates> points) {
  for (const Access &write : writes)
    store(write.element, write.vectorAxis, schedule.getWidth(write), points,
          [&](const Coordinates &point) {
            return evaluate(write.node, point).front();
          });
}

void Planner::stageTiles() {
  for (const Staging &staging : schedule.stagings)
    stagedTiles.emplace_back(builder, space, schedule, staging, tile).fetch();
}

/// The leader's reads come early too, so that it does not wait for them later.
void Planner::loadInvariants() {
  for (const Access &read : space.invariantReads)
    load(read);
  if (schedule.parts > 1)
    return;
  for (auto [index, read] : enumerate(space.finalReads))
    if (!schedule.getStaging(index))
      load(read, {tile.isLeader()});
  if (stagedTiles.empty())
    return;

  for (StagedTile &staged : stagedTiles)
    staged.stash();
  builder.barrier();
  for (auto [index, staging] : enumerate(schedule.stagings)) {
    const Access &read = space.finalReads[staging.read];
    const StagedTile &staged = stagedTiles[index];
    load(read, schedule.getWidth(read, staging), {}, /*isGuarded=*/false,
         [&](const Coordinates &point) { return staged.getAddress(point); });
  }
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

void Planner::hold(ArrayRef<NodeId> reductions, const Values &values) {
  for (auto [index, id] : enumerate(reductions))
    held[id] = {space.parallelAxes,
                Values(ArrayRef(values).slice(index * numResults, numResults))};
}

/// The accumulators before the first point.
Values Planner::start(const Sweep &sweep) {
  Values sums;
  for (NodeId id : sweep.reductions) {
    const Node &node = problem.nodes[id];
    if (!space.isOrdered) {
      sums.append(numResults,
                  builder.constant(getIdentity(node.arithmetic, node.type)));
      continue;
    }
    size_t first = sums.size();
    sums.resize(first + numResults);
    tile.forEachCell(space.parallelAxes, [&](const Bounds &bounds,
                                             ArrayRef<Coordinates> points) {
      Values initial = builder.guardOrZero(bounds, [&] {
        Values values;
        for (const Coordinates &point : points)
          values.append(evaluate(node.operands[0], point));
        return values;
      });
      for (auto [point, value] : zip_equal(points, initial))
        sums[first + tile.getIndex(space.parallelAxes, point)] = value;
    });
  }
  return sums;
}

void Planner::fold(const Sweep &sweep, const Coordinates &point, Values &sums) {
  size_t result = tile.getIndex(space.parallelAxes, point);
  auto getValue = [&](NodeId leaf) {
    const Node &node = problem.nodes[leaf];
    if (node.kind != Node::Kind::Carried)
      return getLeaf(leaf, point);
    const NodeId *carrier = find_if(sweep.reductions, [&](NodeId id) {
      return problem.nodes[id].position == node.position;
    });
    return sums[(carrier - sweep.reductions.begin()) * numResults + result];
  };
  Values next = builder.evaluate(sweep.roots, tile.getPoint(point), getValue);
  for (auto [index, value] : enumerate(next))
    sums[index * numResults + result] = value;
}

void Planner::reduce(const Sweep &sweep, const Coordinates &point,
                     Values &sums) {
  size_t result = tile.getIndex(space.parallelAxes, point);
  for (auto [index, id] : enumerate(sweep.reductions)) {
    ValueId &sum = sums[index * numResults + result];
    const Node &node = problem.nodes[id];
    const Node &term = problem.nodes[node.operands[1]];
    if (node.arithmetic == Arithmetic::AddF &&
        term.kind == Node::Kind::Arithmetic &&
        term.arithmetic == Arithmetic::MulF) {
      Values factors = evaluate(term.operands, point);
      sum = builder.multiplyAdd(factors[0], factors[1], sum);
    } else {
      sum = builder.apply(node.arithmetic,
                          {sum, evaluate(node.operands[1], point).front()});
    }
  }
}

/// The nodes of `sweep` that a later one needs too, and that do no harm on the
/// zeros that stand for points out of range: the `exp` of a softmax.
static NodeIds getReusedNodes(const Space &space, const Sweep &sweep) {
  const Problem &problem = *space.problem;
  NodeIds laterRoots;
  for (const Sweep &later : make_range(&sweep + 1, space.sweeps.end()))
    laterRoots.append(later.roots);
  NodeIds later = problem.getSlice(laterRoots);
  NodeIds reused = problem.getSlice(sweep.roots);
  erase_if(reused, [&](NodeId id) {
    return problem.nodes[id].isLeaf() || !is_contained(later, id);
  });
  bool isHarmless = all_of(reused, [&](NodeId id) {
    const std::shared_ptr<const BodyOp> &body = problem.nodes[id].body;
    return !body || mlir::isPure(body->op);
  });
  return isHarmless ? reused : NodeIds();
}

/// `step` numbers the block's tiles along all the reduction axes, if those are
/// static.
void Planner::loadSwept(const Access &read, const Expr &step) {
  const Values &values = held[read.node].values;
  bool isFirst = values.empty();
  const Stash *stash = schedule.getStash(read.node);
  if (isFirst || (!stash && !schedule.isResident))
    load(read);
  if (!stash)
    return;
  unsigned buffer = builder.addSharedBuffer(problem.nodes[read.node].type,
                                            stash->size, stash->startBytes);
  Expr start = step * (static_cast<int64_t>(values.size()) * schedule.threads) +
               builder.getThreadId() * stash->width;
  auto locate = [&](size_t index) -> Address {
    return {buffer, start + static_cast<int64_t>(index) * schedule.threads};
  };
  if (!isFirst)
    return load(read, stash->width, {}, /*isGuarded=*/false,
                [&](const Coordinates &point) {
                  return locate(tile.getIndex(read.axes, point));
                });
  for (size_t index = 0; index < values.size(); index += stash->width)
    builder.store(
        builder.concatenate(ArrayRef(values).slice(index, stash->width)),
        locate(index));
}

Values Planner::runTile(const Sweep &sweep, const Expr &step, Values sums) {
  for (const Access &read : sweep.reads)
    loadSwept(read, step);
  NodeIds reused = schedule.isResident && !space.isOrdered
                       ? getReusedNodes(space, sweep)
                       : NodeIds();
  tile.forEachCell(
      space.allAxes, [&](const Bounds &bounds, ArrayRef<Coordinates> points) {
        // The builder remembers only what is computed outside the guard.
        if (!bounds.empty() && !reused.empty())
          for (const Coordinates &point : points)
            evaluate(reused, point);

        SmallVector<size_t> changed;
        for (const Coordinates &point : points)
          for (size_t index = tile.getIndex(space.parallelAxes, point);
               index < sums.size(); index += numResults)
            changed.push_back(index);
        sort(changed);
        changed.erase(unique(changed), changed.end());
        auto getChanged = [&] {
          return map_to_vector<4>(changed,
                                  [&](size_t index) { return sums[index]; });
        };
        Values next = builder.guard(bounds, getChanged(), [&] {
          for (const Coordinates &point : points)
            space.isOrdered && !sums.empty() ? fold(sweep, point, sums)
                                             : reduce(sweep, point, sums);
          store(sweep.writes, points);
          return getChanged();
        });
        for (auto [index, value] : zip_equal(changed, next))
          sums[index] = value;
      });
  return sums;
}

Values Planner::runSteps(const Sweep &sweep, ArrayRef<unsigned> axes,
                         const Expr &outerStep, const Values &sums) {
  if (axes.empty())
    return runTile(sweep, outerStep, sums);
  Expr firstStep = outerStep * schedule.tiles[axes.back()].count;
  return builder.loop(countTiles(space, schedule, axes.back()), sums,
                      [&](const Expr &step, const Values &carried) {
                        tile.moveTo(axes.back(), step);
                        return runSteps(sweep, axes.drop_back(),
                                        firstStep + step, carried);
                      });
}

void Planner::addInitialValues(const Sweep &sweep,
                               ArrayRef<Coordinates> points) {
  for (NodeId id : sweep.reductions) {
    const Node &node = problem.nodes[id];
    for (const Coordinates &point : points) {
      ValueId &sum = held[id].values[tile.getIndex(space.parallelAxes, point)];
      sum = builder.apply(node.arithmetic,
                          {evaluate(node.operands[0], point).front(), sum});
    }
  }
}

void Planner::runSweep(const Sweep &sweep) {
  Values initial = start(sweep);
  auto runAll = [&] {
    return runSteps(sweep, space.reductionAxes, 0, initial);
  };
  // What a later sweep reuses cannot be defined under a guard.
  Values sums = schedule.isResident && space.sweeps.size() > 1
                    ? runAll()
                    : tile.assumeInRange(initial, runAll);
  if (sums.empty())
    return;
  bool isLast = &sweep == &space.sweeps.back();
  exchange.combine(sweep.reductions, sums, /*isForLeader=*/isLast);
  hold(sweep.reductions, sums);
  if (isLast || space.isOrdered)
    return;

  tile.forEachCell(space.parallelAxes, [&](const Bounds &bounds,
                                           ArrayRef<Coordinates> points) {
    SmallVector<ValueId *> slots;
    for (NodeId id : sweep.reductions)
      for (const Coordinates &point : points)
        slots.push_back(
            &held[id].values[tile.getIndex(space.parallelAxes, point)]);
    auto getSlots = [&] {
      return map_to_vector<4>(slots, [](const ValueId *slot) { return *slot; });
    };
    Values results = builder.guard(bounds, getSlots(), [&] {
      addInitialValues(sweep, points);
      return getSlots();
    });
    for (auto [slot, value] : zip_equal(slots, results))
      *slot = value;
  });
}

//===----------------------------------------------------------------------===//
// The results
//===----------------------------------------------------------------------===//

void Planner::storeParts(ArrayRef<Coordinates> points) {
  if (schedule.usesAtomics) {
    for (const Access &write : space.finalWrites)
      for (const Coordinates &point : points)
        builder.atomic(problem.nodes[write.node].arithmetic,
                       getLeaf(write.node, point),
                       builder.getAddress(write.element, tile.getPoint(point)));
    return;
  }
  unsigned axis = space.parallelAxes.empty() ? 0 : space.parallelAxes.front();
  for (auto [position, reduction] : enumerate(space.sweeps[0].reductions)) {
    NodeId id = reduction;
    int64_t width = 1;
    if (!space.parallelAxes.empty())
      for (int64_t limit :
           {width = getMaxWidth(problem.nodes[id].type), schedule.vector,
           schedule.tiles[axis].strip, space.axes[axis].multiple})
        width = std::gcd(width, limit);
    store(secondPass->getPartial(position, tile.getPart()), axis, width, points,
          [&](const Coordinates &point) { return getLeaf(id, point); });
  }
}

void Planner::finish() {
  if (space.finalWrites.empty())
    return;
  if (space.overwritesInvariant && schedule.getCooperatingThreads() > 1 &&
      schedule.parts == 1)
    builder.barrier();
  tile.forEachCell(space.parallelAxes,
                   [&](Bounds bounds, ArrayRef<Coordinates> points) {
                     bounds.push_back(tile.isLeader());
                     builder.guard(bounds, [&] {
                       if (schedule.parts > 1)
                         return storeParts(points);
                       if (!space.sweeps.empty() && !space.isOrdered)
                         addInitialValues(space.sweeps.back(), points);
                       store(space.finalWrites, points);
                     });
                   });
}

void Planner::run() {
  auto runAll = [&] {
    stageTiles();
    loadInvariants();
    for (const Sweep &sweep : space.sweeps)
      runSweep(sweep);
    finish();
    return Values();
  };
  // A thread without points can leave, unless others wait for it.
  if (schedule.getCooperatingThreads() == 1 && schedule.stagings.empty())
    tile.assumeInRange({}, runAll);
  else
    runAll();
}

plan::Plan loops::planLaunch(const Space &space, const Schedule &schedule,
                             const Target &target,
                             const SecondPass *secondPass) {
  std::optional<Problem> withWorkspaces;
  if (secondPass) {
    withWorkspaces = *space.problem;
    withWorkspaces->operands.append(secondPass->getWorkspaces(schedule.parts));
  }
  Expr blocks = schedule.parts;
  for (unsigned axis : space.parallelAxes)
    blocks *= countTiles(space, schedule, axis);
  plan::Plan plan;
  Planner(plan, withWorkspaces ? *withWorkspaces : *space.problem, space,
          schedule, target, blocks, secondPass)
      .run();
  return plan;
}
