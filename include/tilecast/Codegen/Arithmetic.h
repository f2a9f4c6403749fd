//===- Arithmetic.h - The scalar operations of generated code -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_ARITHMETIC_H
#define TILECAST_CODEGEN_ARITHMETIC_H

#include "mlir/IR/Builders.h"
#include "tilecast/Cost/Tree.h"

namespace tilecast {

/// The operations that a code generator can ask for by name. Each stands for
/// the `arith` or `math` op of that name, on scalars or lane by lane.
enum class Arithmetic : uint8_t {
  // The combiners: associative, commutative, and with an identity.
  AddF,
  MulF,
  MaximumF,
  MinimumF,
  MaxNumF,
  MinNumF,
  AddI,
  MulI,
  MaxSI,
  MinSI,
  MaxUI,
  MinUI,
  AndI,
  OrI,
  XOrI,
  // Others whose result has their operands' type.
  SubF,
  DivF,
  Exp,
  ShLI,
  ShRUI,
  // Conversions.
  ExtF,
  TruncF,
  ExtUI,
  TruncI,
  Bitcast,
};

/// "arith.addf", for example.
llvm::StringRef getOpName(Arithmetic kind);
/// Unset if it costs nothing.
std::optional<cost::WorkKind> getWorkKind(Arithmetic kind);

/// The combiner that `op` is, if it is one.
std::optional<Arithmetic> matchCombiner(mlir::Operation *op);
/// The value that `combiner` leaves every other unchanged with, signed zeros
/// and NaNs included.
mlir::TypedAttr getIdentity(Arithmetic combiner, mlir::Type type);
/// Whether every GPU has an atomic instruction for `combiner` on `type`.
bool hasAtomic(Arithmetic combiner, mlir::Type type);

/// The bits that a scalar takes in registers.
unsigned getBits(mlir::Type type);
/// The bytes that it takes in memory.
int64_t getStorageBytes(mlir::Type type);
/// The most scalars of `type` that one access can move: 16 bytes' worth, or 1
/// for a type that makes no vectors, such as `i1` or `complex`.
int64_t getMaxWidth(mlir::Type type);

} // namespace tilecast

#endif // TILECAST_CODEGEN_ARITHMETIC_H
