//===- Arithmetic.cpp - The scalar operations of generated code -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Codegen/Arithmetic.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace tilecast;
using cost::WorkKind;

namespace {
struct Description {
  llvm::StringLiteral opName;
  std::optional<WorkKind> work;
};
} // namespace

/// In the order of `Arithmetic`.
static constexpr Description descriptions[] = {
    {"arith.addf", WorkKind::FloatAdd},
    {"arith.mulf", WorkKind::FloatMul},
    {"arith.maximumf", WorkKind::FloatAdd},
    {"arith.minimumf", WorkKind::FloatAdd},
    {"arith.maxnumf", WorkKind::FloatAdd},
    {"arith.minnumf", WorkKind::FloatAdd},
    {"arith.addi", WorkKind::IntAlu},
    {"arith.muli", WorkKind::IntMul},
    {"arith.maxsi", WorkKind::IntAlu},
    {"arith.minsi", WorkKind::IntAlu},
    {"arith.maxui", WorkKind::IntAlu},
    {"arith.minui", WorkKind::IntAlu},
    {"arith.andi", WorkKind::IntAlu},
    {"arith.ori", WorkKind::IntAlu},
    {"arith.xori", WorkKind::IntAlu},
    {"arith.subf", WorkKind::FloatAdd},
    {"arith.divf", WorkKind::FloatDiv},
    {"math.exp", WorkKind::Exp},
    {"arith.shli", WorkKind::IntAlu},
    {"arith.shrui", WorkKind::IntAlu},
    {"arith.extf", WorkKind::Convert},
    {"arith.truncf", WorkKind::Convert},
    {"arith.extui", WorkKind::IntAlu},
    {"arith.trunci", std::nullopt},
    {"arith.bitcast", std::nullopt},
};
static constexpr Arithmetic lastCombiner = Arithmetic::XOrI;
static constexpr int64_t maxAccessBytes = 16;

StringRef tilecast::getOpName(Arithmetic kind) {
  return descriptions[llvm::to_underlying(kind)].opName;
}

std::optional<WorkKind> tilecast::getWorkKind(Arithmetic kind) {
  return descriptions[llvm::to_underlying(kind)].work;
}

std::optional<Arithmetic> tilecast::matchCombiner(Operation *op) {
  StringRef name = op->getName().getStringRef();
  for (uint8_t kind = 0; kind <= llvm::to_underlying(lastCombiner); ++kind)
    if (name == descriptions[kind].opName)
      return static_cast<Arithmetic>(kind);
  return std::nullopt;
}

static APFloat getFloatIdentity(Arithmetic combiner,
                                const llvm::fltSemantics &semantics) {
  switch (combiner) {
  case Arithmetic::AddF:
    return APFloat::getZero(semantics, /*Negative=*/true);
  case Arithmetic::MulF:
    return APFloat::getOne(semantics);
  case Arithmetic::MaximumF:
  case Arithmetic::MinimumF:
    return APFloat::getInf(semantics, combiner == Arithmetic::MaximumF);
  default:
    return APFloat::getQNaN(semantics);
  }
}

static APInt getIntegerIdentity(Arithmetic combiner, unsigned bits) {
  switch (combiner) {
  case Arithmetic::MulI:
    return {bits, 1};
  case Arithmetic::MaxSI:
    return APInt::getSignedMinValue(bits);
  case Arithmetic::MinSI:
    return APInt::getSignedMaxValue(bits);
  case Arithmetic::MinUI:
  case Arithmetic::AndI:
    return APInt::getAllOnes(bits);
  default:
    return APInt::getZero(bits);
  }
}

TypedAttr tilecast::getIdentity(Arithmetic combiner, Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type,
                          getFloatIdentity(combiner, real.getFloatSemantics()));
  return IntegerAttr::get(type, getIntegerIdentity(combiner, getBits(type)));
}

bool tilecast::hasAtomic(Arithmetic combiner, Type type) {
  if (combiner == Arithmetic::AddF)
    return type.isF32() || type.isF64();
  return (type.isInteger(32) || type.isInteger(64)) &&
         combiner != Arithmetic::MulI;
}

unsigned tilecast::getBits(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getBits(complex.getElementType());
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth()
                             : IndexType::kInternalStorageBitWidth;
}

int64_t tilecast::getStorageBytes(Type type) {
  return llvm::divideCeil(getBits(type), 8);
}

int64_t tilecast::getMaxWidth(Type type) {
  if (!type.isIntOrFloat() || getBits(type) < 8)
    return 1;
  return maxAccessBytes / getStorageBytes(type);
}
