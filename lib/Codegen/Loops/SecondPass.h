//===- SecondPass.h - Combines the parts of a split reduction -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// When a reduction is split among blocks, the first launch leaves each block's
// part of it in a workspace. The second combines the parts in a fixed order,
// and does all the rest: the initial values, the nodes that follow, the writes.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_SECONDPASS_H
#define TILECAST_LIB_CODEGEN_LOOPS_SECONDPASS_H

#include "tilecast/Codegen/Generator.h"

namespace tilecast::loops {

struct Space;

class SecondPass {
public:
  /// `problem` has `Reduce` nodes, none of which uses another, and no write
  /// that depends on a reduction loop. It and `target` must outlive this.
  /// `layout` has all of its parallel loops: a part is a dense array over them,
  /// with the last one fastest.
  SecondPass(const Problem &problem, const Target &target, Loops layout);
  ~SecondPass();

  /// One for each `Reduce`, aligned to 16 bytes. They are the program's
  /// workspaces; append them to the operands of the first launch's problem.
  llvm::SmallVector<Operand, 0> getWorkspaces(int64_t parts) const;
  /// Where the first launch leaves `part` of the problem's `position`th
  /// `Reduce`, without its initial value. It must write every part at every
  /// point of the parallel loops, if only the identity.
  Element getPartial(unsigned position, const Expr &part) const;

  /// Takes a few microseconds. `parts` is at least 2, and `vector` is the
  /// configuration's.
  Outline getOutline(int64_t parts, std::optional<int64_t> vector = {}) const;
  plan::Plan getPlan(int64_t parts, std::optional<int64_t> vector = {}) const;

private:
  Problem getProblem(int64_t parts) const;

  const Problem &problem;
  const Target &target;
  Loops layout;
  /// Within a part.
  Expr offset;
  Expr partSize;
  /// For two parts.
  std::unique_ptr<const Space> space;
};

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_SECONDPASS_H
