//===- Accumulator.h - Adding up many expressions -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_ACCUMULATOR_H
#define TILECAST_SYMBOLIC_ACCUMULATOR_H

#include "tilecast/Symbolic/Expr.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecast::sym {

/// A running sum. Adding to one expression copies all its terms, which is
/// quadratic; this only ever adds sums of like length.
class Accumulator {
public:
  void add(Expr value) {
    while (!partials.empty() &&
           partials.back().getTerms().size() <= 2 * value.getTerms().size())
      value += partials.pop_back_val();
    partials.push_back(std::move(value));
  }

  Expr getSum() const {
    Expr sum;
    for (const Expr &partial : llvm::reverse(partials))
      sum += partial;
    return sum;
  }

private:
  /// Each has more than twice the terms of the next.
  llvm::SmallVector<Expr, 2> partials;
};

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_ACCUMULATOR_H
