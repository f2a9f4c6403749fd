//===- CostOpInterface.cpp - What an op costs -----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/CostOpInterface.h"

#include "tilecast/Dialect/CostOpInterface.cpp.inc"

tilecast::OpCostBuilder::~OpCostBuilder() = default;
