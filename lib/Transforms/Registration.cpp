//===- Registration.cpp - Adding Tilecast to a compiler -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Transforms/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "tilecast/Dialect/Dialect.h"
#include "tilecast/Transforms/CostPasses.h"
#include "tilecast/Transforms/LoweringPasses.h"
#include "tilecast/Transforms/TilePasses.h"
#include "tilecast/Transforms/TransformOps.h"

#include <mutex>

void tilecast::registerTilecast(mlir::DialectRegistry &registry) {
  registry.insert<TilecastDialect>();
  registerCostExternalModels(registry);
  registerTransformExtension(registry);
}

void tilecast::registerTilecastPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerCostPasses();
    registerTilePasses();
    registerLoweringPasses();
  });
}
