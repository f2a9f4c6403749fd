//===- Tree.cpp - The cost tree of a kernel -------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Cost/Tree.h"

#include "llvm/ADT/Twine.h"

using namespace tilecast;
using namespace tilecast::cost;

static Expr getId(llvm::StringRef prefix, unsigned axis, const Expr &size) {
  if (size == 1)
    return 0;
  return sym::getIndexBelow((prefix + llvm::Twine("xyz"[axis])).str(), size);
}

Expr Signature::getBlockId(unsigned axis) const {
  return getId("block_id.", axis, grid[axis]);
}

Expr Signature::getThreadId(unsigned axis) const {
  return getId("thread_id.", axis, block[axis]);
}

llvm::SmallVector<sym::Iteration> Signature::getThreadLoops() const {
  llvm::SmallVector<sym::Iteration> loops;
  auto add = [&](const Expr &id, const Expr &size) {
    if (const sym::Atom *index = id.getAtom())
      loops.push_back({*index, size});
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    add(getBlockId(axis), grid[axis]);
    add(getThreadId(axis), block[axis]);
  }
  return loops;
}
