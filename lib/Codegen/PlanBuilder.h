//===- PlanBuilder.h - Writing a plan -------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_PLANBUILDER_H
#define TILECAST_LIB_CODEGEN_PLANBUILDER_H

#include "tilecast/Codegen/Plan.h"

namespace tilecast::plan {

/// Appends statements to a plan, leaving out loops of fewer than two trips,
/// bounds that always hold, guards that never do, and conversions between a
/// scalar and itself.
class Builder {
public:
  explicit Builder(Plan &plan) : plan(plan), block(&plan.body) {}

  unsigned addBuffer(Buffer buffer);
  unsigned getWidth(ValueId value) const { return plan.widths[value]; }

  ValueId constant(float value, unsigned width);
  ValueId load(Address address, unsigned width);
  void store(ValueId value, Address address);
  ValueId add(ValueId a, ValueId b);
  ValueId fma(ValueId a, ValueId b, ValueId addend);
  ValueId splat(ValueId scalar, unsigned width);
  /// `width` lanes of `value`, from `first` on.
  ValueId slice(ValueId value, unsigned first, unsigned width);
  /// The lanes of all of `pieces`, in order.
  ValueId concatenate(llvm::ArrayRef<ValueId> pieces);
  void barrier();

  using LoopBody =
      llvm::function_ref<Values(const Expr &index, const Values &carried)>;
  Values loop(int64_t count, const Values &initial, LoopBody body);
  /// The same, asking the compiler to unroll it if that gives code of a
  /// sensible size. `bodySize` is in machine instructions.
  Values unrolledLoop(int64_t count, int64_t bodySize, const Values &initial,
                      LoopBody body);

  /// The results of `body` if all of `bounds` hold, else `fallback` in every
  /// lane.
  Values guard(llvm::ArrayRef<Bound> bounds, float fallback,
               llvm::function_ref<Values()> body);
  void guard(llvm::ArrayRef<Bound> bounds, llvm::function_ref<void()> body);

private:
  ValueId addValue(unsigned width);
  Values addValuesLike(const Values &values);
  ValueId append(Instruction instruction, unsigned resultWidth);
  Block buildBlock(llvm::function_ref<Values()> body);

  Plan &plan;
  Block *block;
  unsigned numLoops = 0;
};

} // namespace tilecast::plan

#endif // TILECAST_LIB_CODEGEN_PLANBUILDER_H
