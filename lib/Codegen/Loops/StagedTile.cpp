//===- StagedTile.cpp - A transposed read in shared memory ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StagedTile.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;

StagedTile::StagedTile(plan::Builder &builder, const Space &space,
                       const Schedule &schedule, const Staging &staging,
                       const ThreadTile &tile)
    : builder(builder), space(space), schedule(schedule), staging(staging),
      tile(tile), read(space.finalReads[staging.read]),
      buffer(builder.addSharedBuffer(space.problem->nodes[read.node].type,
                                     staging.size, staging.startBytes)) {}

plan::Address StagedTile::locate(ArrayRef<Expr> offsets) const {
  unsigned rowAxis = read.strides[0].second;
  Expr index =
      offsets[rowAxis] +
      sym::mod(offsets[0], staging.groupRows) * schedule.tiles[rowAxis].block +
      sym::floorDiv(offsets[0], staging.groupRows) * staging.groupSize;
  int64_t weight = staging.planeSize;
  for (auto [stride, axis] : drop_begin(read.strides))
    if (axis != 0) {
      index += offsets[axis] * weight;
      weight *= schedule.tiles[axis].block;
    }
  return {buffer, index};
}

plan::Address StagedTile::getAddress(const Coordinates &coordinates) const {
  Point offsets;
  for (auto [axis, coordinate] : enumerate(coordinates))
    offsets.push_back(tile.getOffset(axis, coordinate));
  return locate(offsets);
}

void StagedTile::fetch() {
  for (int64_t first = 0; first < staging.chunks; first += schedule.threads) {
    Expr number = builder.getThreadId() + first;
    plan::Bound exists{number, staging.chunks};
    Bounds bounds{exists};
    Digits digits(number, staging.chunks);
    Point offsets(space.axes.size());
    Point point(space.axes.size());
    int64_t width = staging.width;
    for (auto [stride, axis] : read.strides) {
      const AxisTile &cut = schedule.tiles[axis];
      offsets[axis] = digits.take(cut.block / width) * width;
      point[axis] = tile.getOrigin(axis) + offsets[axis];
      if (cut.isRagged)
        bounds.push_back({point[axis], space.problem->loops[axis].extent});
      width = 1;
    }
    plan::Values loaded = builder.guardOrZero(bounds, [&]() -> plan::Values {
      return {
          builder.load(builder.getAddress(read.element, point), staging.width)};
    });
    chunks.push_back({loaded[0], locate(offsets), exists});
  }
}

void StagedTile::stash() {
  for (const Chunk &chunk : chunks)
    builder.guard(chunk.exists,
                  [&] { builder.store(chunk.value, chunk.destination); });
}
