//===- ExprEmitter.h - Expressions as exact integer code ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_REPORT_EXPREMITTER_H
#define TILECAST_LIB_REPORT_EXPREMITTER_H

#include "mlir/IR/Builders.h"
#include "tilecast/Symbolic/Expr.h"

#include <unordered_map>

namespace tilecast {

/// Emits the arithmetic of expressions. Each value is as wide as its worst case
/// needs, so nothing wraps. An open sum becomes an `scf.for`.
class ExprEmitter {
public:
  explicit ExprEmitter(mlir::ImplicitLocOpBuilder &builder)
      : builder(builder) {}

  /// `value` is an integer, which is read as signed, or an index. An `i1` is 0
  /// or 1. A value outside the symbol's range counts as the nearest inside.
  void bind(const sym::Symbol &symbol, mlir::Value value);

  /// `expr` as an `i64`: rounded up, and clamped to what a count can be. Each
  /// of its symbols must be bound.
  mlir::Value emitCount(const sym::Expr &expr);

private:
  /// The fraction `value / denominator`, where `value` fits `bits` with its
  /// sign.
  struct Number {
    mlir::Value value;
    unsigned bits;
    sym::Integer denominator{1};
  };

  /// A whole coefficient times atoms, which have been emitted.
  struct Product {
    sym::Integer coefficient;
    llvm::SmallVector<sym::Atom, 4> factors;
  };

  Number emit(const sym::Expr &expr);
  Number emitPolynomial(std::vector<Product> terms);
  Number emit(const sym::Atom &atom);
  Number emitFunction(const sym::Atom &atom);
  Number emitSum(const sym::Atom &sum);
  /// For an expression whose value is an integer.
  Number emitInteger(const sym::Expr &expr);

  Number getConstant(const sym::Integer &value);
  Number getConstant(int64_t value) { return getConstant(sym::Integer(value)); }
  mlir::Value resize(const Number &number, unsigned bits);
  template <typename OpT>
  Number combine(const Number &a, const Number &b, unsigned bits);
  mlir::Value compare(const Number &a, const Number &b, bool isEqual);
  Number add(const Number &a, const Number &b);
  Number multiply(const Number &a, const Number &b);
  Number floorDiv(const Number &a, const Number &b);
  Number floorDiv(const Number &a, const sym::Integer &b);
  Number clamp(Number number, const sym::Range &range);
  static Number narrow(Number number, const sym::Range &range);

  mlir::ImplicitLocOpBuilder &builder;
  std::unordered_map<sym::Atom, Number, sym::Hash> atoms;
};

} // namespace tilecast

#endif // TILECAST_LIB_REPORT_EXPREMITTER_H
