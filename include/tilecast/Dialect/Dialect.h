//===- Dialect.h - The Tilecast dialect -----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_DIALECT_H
#define TILECAST_DIALECT_DIALECT_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "tilecast/Dialect/Dialect.h.inc"

#endif // TILECAST_DIALECT_DIALECT_H
