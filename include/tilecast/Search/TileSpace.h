//===- TileSpace.h - The configurations worth ranking ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SEARCH_TILESPACE_H
#define TILECAST_SEARCH_TILESPACE_H

#include "tilecast/Search/Config.h"
#include "tilecast/Target/Target.h"

#include <vector>

namespace tilecast {

/// The candidates for a matmul of positive sizes, in ascending order. Tiles
/// need not divide the sizes. Some may exceed the target's limits: the code
/// generator says which.
std::vector<Config> enumerateMatmulConfigs(int64_t m, int64_t n, int64_t k,
                                           const Target &target);

} // namespace tilecast

#endif // TILECAST_SEARCH_TILESPACE_H
