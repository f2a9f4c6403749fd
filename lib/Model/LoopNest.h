//===- LoopNest.h - Expressions in the copies of unrolled loops -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_MODEL_LOOPNEST_H
#define TILECAST_LIB_MODEL_LOOPNEST_H

#include "Unrolling.h"

namespace tilecast::model {

/// A loop around the code being lowered.
struct Scope {
  const cost::Loop *loop;
  const LoopPlan *plan;
  /// Which copy of the body this is.
  int64_t copy = 0;
  /// `none` if the loop is unrolled fully.
  unsigned sequence = none;
};

class LoopNest {
public:
  explicit LoopNest(FormulaTable &formulas) : formulas(formulas) {}

  /// `expr` in the current copy of each loop's body.
  sym::Expr substitute(const sym::Expr &expr) const;
  /// The same for the offset of `access`, which must have one.
  Address getAddress(const cost::Access &access);
  Address makeAddress(const sym::Expr &offset);

  /// Outermost first.
  llvm::SmallVector<Scope> scopes;

private:
  /// An offset, less the terms that are a constant times an unrolled counter.
  struct SplitOffset {
    sym::Expr rest;
    /// The depth of each such counter's scope, and its coefficient.
    llvm::SmallVector<std::pair<unsigned, int64_t>, 2> strides;
    /// `rest`, if no unrolled counter is left in it.
    std::optional<Address> address;
  };

  /// An offset, and the innermost loop around it.
  struct Site {
    sym::Expr offset;
    const cost::Loop *loop;

    bool operator==(const Site &other) const {
      return loop == other.loop && offset == other.offset;
    }
    struct Hash {
      size_t operator()(const Site &site) const {
        return site.offset.getHash();
      }
    };
  };

  SplitOffset split(const sym::Expr &offset);

  FormulaTable &formulas;
  std::unordered_map<Site, SplitOffset, Site::Hash> offsets;
};

} // namespace tilecast::model

#endif // TILECAST_LIB_MODEL_LOOPNEST_H
