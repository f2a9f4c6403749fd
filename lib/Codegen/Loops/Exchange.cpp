//===- Exchange.cpp - Combines the threads' parts of a reduction ----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Exchange.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;
using plan::ValueId;
using plan::Values;

Exchange::Exchange(plan::Builder &builder, const Space &space,
                   const Schedule &schedule, const ThreadTile &tile)
    : builder(builder), space(space), schedule(schedule),
      isLeader(tile.isLeader()) {
  if (schedule.getCooperatingThreads() == 1)
    return;
  int64_t members = 1;
  int64_t groups = 1;
  int64_t columns = 1;
  auto append = [](Expr &number, int64_t &weight, const Expr &digit,
                   int64_t base) {
    number += digit * weight;
    weight *= base;
  };
  for (auto [axis, cut] : enumerate(schedule.tiles)) {
    if (!space.axes[axis].isReduction) {
      append(column, columns, tile.getLane(axis), cut.lanes);
      append(column, columns, tile.getWarp(axis), cut.warps);
      continue;
    }
    Digits lane(tile.getLane(axis), cut.lanes);
    int64_t rest = cut.lanes / cut.shuffledLanes;
    append(member, members, lane.take(cut.shuffledLanes), cut.shuffledLanes);
    append(group, groups, lane.take(rest), rest);
    append(group, groups, tile.getWarp(axis), cut.warps);
    for (int64_t bit = 1; bit < cut.shuffledLanes; bit *= 2)
      masks.push_back(bit * cut.laneDistance);
  }
}

ValueId Exchange::apply(NodeId reduction, ValueId a, ValueId b) {
  return builder.apply(space.problem->nodes[reduction].arithmetic, {a, b});
}

void Exchange::shuffle(ArrayRef<NodeId> reductions, Values &values,
                       int64_t count) {
  size_t points = values.size() / reductions.size();
  for (unsigned mask : ArrayRef(masks).take_front(Log2_64(count)))
    for (auto [index, value] : enumerate(values))
      value = apply(reductions[index / points], value,
                    builder.shuffleXor(value, mask));
}

void Exchange::combine(ArrayRef<NodeId> reductions, Values &values,
                       bool isForLeader) {
  shuffle(reductions, values, schedule.shuffledThreads);
  int64_t groups = schedule.threadGroups;
  if (groups == 1)
    return;

  // Each reduction has memory of its own, which saves a second barrier.
  SmallVector<unsigned> buffers;
  int64_t size = schedule.getExchangeSize(space);
  for (NodeId id : reductions) {
    mlir::Type type = space.problem->nodes[id].type;
    int64_t start = alignTo(sharedBytes, sharedAlignment);
    buffers.push_back(builder.addSharedBuffer(type, size, start));
    sharedBytes = start + size * getStorageBytes(type);
  }
  size_t points = values.size() / reductions.size();
  int64_t columns = schedule.threads / schedule.getCooperatingThreads();
  auto getAddress = [&](size_t index, const Expr &from) -> plan::Address {
    auto point = static_cast<int64_t>(index % points);
    return {buffers[index / points],
            (from + point * groups) * columns + column};
  };
  builder.guard(plan::Bound{member, 1}, [&] {
    for (auto [index, value] : enumerate(values))
      builder.store(value, getAddress(index, group));
  });
  builder.barrier();

  // The members of a group read a share each, and shuffle again.
  int64_t readers = std::gcd(groups, schedule.shuffledThreads);
  Expr reader = sym::mod(member, readers);
  auto gather = [&] {
    Values first;
    for (size_t index = 0; index < values.size(); ++index)
      first.push_back(builder.load(getAddress(index, reader)));
    return builder.unrolledLoop(
        groups / readers - 1, 2 * static_cast<int64_t>(values.size()), first,
        [&](const Expr &step, Values sums) {
          Expr from = (step + 1) * readers + reader;
          for (auto [index, sum] : enumerate(sums))
            sum = apply(reductions[index / points], sum,
                        builder.load(getAddress(index, from)));
          return sums;
        });
  };
  if (!isForLeader)
    values = gather();
  else
    values = builder.guard(readers == 1 ? isLeader : plan::Bound{group, 1},
                           values, gather);
  shuffle(reductions, values, readers);
}
