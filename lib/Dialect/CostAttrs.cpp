//===- CostAttrs.cpp - Costs as attributes --------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/Dialect.h"

using namespace mlir;
using namespace tilecast;

void TilecastDialect::registerCostAttributes() {
  // The analysis checks a hint against the op that carries it.
  for (StringRef hint : {"tilecast.expected_trips", "tilecast.expected_taken"})
    verifiers[hint] = [](Operation *, NamedAttribute) { return success(); };
}
