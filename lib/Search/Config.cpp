//===- Config.cpp - How an op is tiled ------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Config.h"

#include "tilecast/Support/Error.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/InterleavedRange.h"

using namespace llvm;
using namespace tilecast;

static auto tieFields(const Config &config) {
  return std::tie(config.block, config.warp, config.thread, config.vector,
                  config.stages, config.split, config.atomics, config.group);
}

bool Config::isMembership() const {
  Config membership;
  membership.group = group;
  return group && *this == membership;
}

bool Config::operator==(const Config &other) const {
  return tieFields(*this) == tieFields(other);
}

bool Config::operator<(const Config &other) const {
  return tieFields(*this) < tieFields(other);
}

hash_code tilecast::hash_value(const Config &config) {
  return hash_combine(ArrayRef(config.block), ArrayRef(config.warp),
                      ArrayRef(config.thread), config.vector, config.stages,
                      config.split, config.atomics, config.group);
}

Error tilecast::verify(const Config &config) {
  if (config.block.empty() && !config.isMembership())
    return makeError("a configuration needs a 'block' tile");
  using NamedTile = std::pair<StringRef, ArrayRef<int64_t>>;
  NamedTile outer("block", config.block);
  for (auto [name, tile] : {outer, NamedTile("warp", config.warp),
                            NamedTile("thread", config.thread)}) {
    if (tile.empty())
      continue;
    if (tile.size() != config.block.size())
      return makeError("'{0}' has {1} sizes, but 'block' has {2}", name,
                       tile.size(), config.block.size());
    for (auto [size, outerSize] : zip_equal(tile, outer.second)) {
      if (size < 1 || size > Config::maxTileSize)
        return makeError("'{0}' has the size {1}, which is not from 1 to {2}",
                         name, size, Config::maxTileSize);
      if (outerSize % size != 0)
        return makeError(
            "the '{0}' size {1} does not divide the '{2}' size {3}", name, size,
            outer.first, outerSize);
    }
    outer = {name, tile};
  }
  if (config.vector && (*config.vector < 1 || !isPowerOf2_64(*config.vector)))
    return makeError("'vector' is {0}, which is not a power of two",
                     *config.vector);
  if (config.stages && *config.stages < 0)
    return makeError("'stages' is {0}, which is negative", *config.stages);
  if (config.split &&
      (*config.split < 1 || *config.split > Config::maxTileSize))
    return makeError("'split' is {0}, which is not from 1 to {1}",
                     *config.split, Config::maxTileSize);
  if (config.atomics && *config.atomics != 0 && *config.atomics != 1)
    return makeError("'atomics' is {0}, which is not 0 or 1", *config.atomics);
  return Error::success();
}

raw_ostream &tilecast::operator<<(raw_ostream &os, const Config &config) {
  os << "version = " << Config::version;
  auto printTile = [&](StringRef name, const Tile &tile) {
    if (!tile.empty())
      os << ", " << name << " = " << interleaved_array(tile);
  };
  auto printNumber = [&](StringRef name, std::optional<int64_t> number) {
    if (number)
      os << ", " << name << " = " << *number;
  };
  Config::forEachField(config, makeVisitor(printTile, printNumber));
  return os;
}

json::Object tilecast::toJson(const Config &config) {
  json::Object object{{"version", Config::version}};
  auto addTile = [&](StringRef name, const Tile &tile) {
    if (!tile.empty())
      object[name] = json::Array(tile);
  };
  auto addNumber = [&](StringRef name, std::optional<int64_t> number) {
    if (number)
      object[name] = *number;
  };
  Config::forEachField(config, makeVisitor(addTile, addNumber));
  return object;
}
