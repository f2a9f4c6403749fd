//===- CostAttrs.h - Costs as attributes ----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_COSTATTRS_H
#define TILECAST_DIALECT_COSTATTRS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"
#include "tilecast/Cost/Summary.h"

#define GET_ATTRDEF_CLASSES
#include "tilecast/Dialect/CostAttrs.h.inc"

namespace tilecast {

/// On a kernel or a launch: a `CostAttr`, or the dictionary of its fields.
inline constexpr llvm::StringLiteral costAttrName = "tilecast.cost";
/// On a loop: for each of its dimensions, its id, level and count.
inline constexpr llvm::StringLiteral loopsAttrName = "tilecast.loops";
/// On a kernel or a launch whose sizes are known: its predicted time.
inline constexpr llvm::StringLiteral predictionAttrName = "tilecast.prediction";
/// On the top module: a `StoredCost` for each kernel, by name.
inline constexpr llvm::StringLiteral costTableAttrName = "tilecast.costs";
/// On a cost function: the name of its kernel.
inline constexpr llvm::StringLiteral costOfAttrName = "tilecast.cost_of";

/// An integer if `expr` is one that fits 64 bits, and else a string.
mlir::Attribute encodeExpr(mlir::MLIRContext *context, const sym::Expr &expr);

/// Whether source locations are written. Attributes leave them out, so that the
/// same kernel has the same attribute wherever it stands.
enum class Locations : bool { Omit, Write };

/// The fields of a `CostAttr`. They do not hold the kernel's name. For a
/// `gpu.launch`, `argumentsOf` names the function around it.
mlir::DictionaryAttr encodeCost(mlir::MLIRContext *context,
                                const cost::Summary &summary,
                                llvm::StringRef argumentsOf = "",
                                Locations locations = Locations::Omit);

/// The entry of `tilecast.loops` for `loop`.
mlir::DictionaryAttr encodeLoop(mlir::MLIRContext *context,
                                const cost::SummaryNode &loop,
                                llvm::StringRef argumentsOf = "");

/// The fields of a cost in either form; null for any other attribute.
mlir::DictionaryAttr getCostFields(mlir::Attribute cost);

/// The host function whose arguments the symbols of `cost` stand for, or empty
/// if they are the kernel's own. Outlining orders a kernel's arguments anew, so
/// a cost that names a function must never be bound to a launch's operands.
llvm::StringRef getArgumentsOf(mlir::Attribute cost);

/// Reads a `CostAttr`, or the dictionary of its fields.
llvm::Expected<cost::Summary> decodeCost(mlir::Attribute attribute);

/// An entry of `tilecast.costs`. Stock passes drop the attributes of launches,
/// functions and GPU modules, but leave those of the top module alone.
struct StoredCost {
  /// The kernel is `@module::@function` once it is outlined.
  mlir::StringAttr module;
  mlir::StringAttr function;
  /// Of the body that was analysed; see `Fingerprinter`.
  mlir::StringAttr fingerprint;
  mlir::Attribute cost;

  mlir::DictionaryAttr encode() const;
  static llvm::Expected<StoredCost> decode(mlir::Attribute attribute);
};

} // namespace tilecast

#endif // TILECAST_DIALECT_COSTATTRS_H
