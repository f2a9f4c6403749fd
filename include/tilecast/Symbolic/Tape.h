//===- Tape.h - Fast evaluation in machine words --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_TAPE_H
#define TILECAST_SYMBOLIC_TAPE_H

#include "tilecast/Symbolic/Expr.h"

#include <vector>

namespace tilecast::sym {

/// An expression compiled to evaluate at many points at once, such as the lanes
/// of a warp. What is the same at every point is computed once.
class Tape {
public:
  /// Nothing if `expr` has a sum, a fraction, or a constant beyond 64 bits.
  static std::optional<Tape> compile(const Expr &expr);

  /// The symbols that `run` needs values for, ordered by name.
  llvm::ArrayRef<Symbol> getInputs() const { return inputs; }

  /// Fills `results`. Each of `values` belongs to one input, and holds either
  /// one value or one for each result. Returns false if 64 bits overflowed.
  [[nodiscard]] bool run(llvm::ArrayRef<llvm::ArrayRef<int64_t>> values,
                         llvm::MutableArrayRef<int64_t> results) const;

  /// The result, if intervals show it to be the same wherever each input lies
  /// between the least and the greatest of its `values`.
  std::optional<int64_t>
  findFixedResult(llvm::ArrayRef<llvm::ArrayRef<int64_t>> values) const;

private:
  class Compiler;
  class NarrowRun;
  enum class Opcode : uint8_t;
  /// Writes the register after the inputs and the earlier instructions.
  struct Instruction {
    Opcode opcode;
    unsigned a, b;
    int64_t immediate;
  };

  llvm::SmallVector<Symbol> inputs;
  std::vector<Instruction> instructions;
  unsigned result = 0;
};

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_TAPE_H
