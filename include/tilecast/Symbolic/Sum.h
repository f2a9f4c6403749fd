//===- Sum.h - Sums over ranges -------------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_SUM_H
#define TILECAST_SYMBOLIC_SUM_H

#include "tilecast/Symbolic/Expr.h"

namespace tilecast::sym {

/// An index that runs from 0 up to, but without, `count`.
struct Iteration {
  Symbol index;
  Expr count;
};

/// The sum of `summand` over a nest of iterations, outermost first; a count may
/// depend on the indices before it.
///
/// The result is always exact. It is in closed form where one is found within
/// a fixed effort, and otherwise holds atoms of kind `Sum`.
Expr sumOver(llvm::ArrayRef<Iteration> nest, const Expr &summand);

/// Whether `expr` has an atom of kind `Sum`.
bool hasOpenSum(const Expr &expr);

/// Tries again to close the sums in `expr`, as pays after a substitution.
Expr closeSums(const Expr &expr);

/// An estimate of an expression without free symbols: each open sum is sampled
/// at fixed, evenly spread points.
Rational estimateSums(const Expr &expr);

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_SUM_H
