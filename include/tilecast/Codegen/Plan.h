//===- Plan.h - A kernel, described without IR ----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A plan is one thread's program: loads, stores and arithmetic on short vectors
// of f32, in loops and under guards, with symbolic indices. It is the only
// description of a generated kernel. `emitLaunch` turns it into IR, and
// `computeCostTree` into the tree that the analysis would find in that IR, so
// that selection costs what will be emitted without paying for building it.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_PLAN_H
#define TILECAST_CODEGEN_PLAN_H

#include "tilecast/Cost/Tree.h"
#include "tilecast/Search/Limits.h"

namespace tilecast::plan {

using sym::Expr;

/// An index into `Plan::widths`.
using ValueId = unsigned;
using Values = llvm::SmallVector<ValueId, 4>;

inline constexpr int64_t elementBytes = 4;

struct Buffer {
  /// Which of the values given to `emitLaunch` this is; unset for the block's
  /// shared memory.
  std::optional<unsigned> argument;
  /// In elements.
  llvm::SmallVector<int64_t, 2> shape;
  llvm::SmallVector<int64_t, 2> strides;
  int64_t offset = 0;
};

/// A place in a buffer. An access to it is aligned to its own size.
struct Address {
  /// An index into `Plan::buffers`.
  unsigned buffer = 0;
  llvm::SmallVector<Expr, 2> indices;
};

enum class Opcode : uint8_t {
  Constant, ///< `constant` in every lane.
  Load,
  Store,   ///< Of operand 0.
  Add,     ///< Operand 0 + operand 1.
  Mul,     ///< Operand 0 * operand 1.
  Fma,     ///< Operand 0 * operand 1 + operand 2, on vectors.
  Extract, ///< The scalar in `lane` of operand 0.
  Splat,   ///< A scalar in every lane.
  Pack,    ///< A scalar for each lane.
  Barrier,
};

struct Instruction {
  Opcode opcode = Opcode::Barrier;
  Values operands;
  std::optional<ValueId> result;
  Address address;
  float constant = 0;
  unsigned lane = 0;
  /// Whether a `Mul` and an `Add` may be contracted.
  bool isRelaxed = false;
};

struct Loop;
struct Guard;
using Statement = std::variant<Instruction, Loop, Guard>;

struct Block {
  std::vector<Statement> statements;
  /// What the block hands to the next iteration, or out of its guard.
  Values yields;
};

struct Loop {
  /// Runs from 0 to `count - 1`.
  sym::Symbol index;
  int64_t count = 0;
  bool isUnrolled = false;
  /// The carried values before the loop, in its body, and after it.
  Values initial;
  Values arguments;
  Values results;
  Block body;
};

/// The condition `index < limit`.
struct Bound {
  Expr index;
  int64_t limit = 0;
};

/// Runs its body if all of the bounds hold.
struct Guard {
  llvm::SmallVector<Bound, 2> bounds;
  Block body;
  /// The results if the body does not run.
  Values fallbacks;
  Values results;
};

struct Plan {
  Resources resources;
  std::vector<Buffer> buffers;
  /// The lanes of each value. One lane is a scalar.
  std::vector<unsigned> widths;
  Block body;

  /// The launch's sizes, and the symbols for its block and thread ids.
  cost::Signature getSignature() const;
};

/// The tree that the analysis gives for the launch that `plan` is emitted as.
cost::Kernel computeCostTree(const Plan &plan);

} // namespace tilecast::plan

#endif // TILECAST_CODEGEN_PLAN_H
