//===- Dialect.cpp - The Tilecast dialect ---------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/Dialect.h"

#include "tilecast/Dialect/Dialect.cpp.inc"

void tilecast::TilecastDialect::initialize() {}
