//===- Unrolling.h - Which loops the compiler unrolls ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_MODEL_UNROLLING_H
#define TILECAST_LIB_MODEL_UNROLLING_H

#include "Program.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecast::model {

/// What LLVM at -O3 and then ptxas do with one loop.
struct LoopPlan {
  /// The copies of the body. They divide the count, which is a constant.
  int64_t copies = 1;
  /// Whether no loop is left.
  bool isFull = false;
  Interleave interleave;
  /// What the body writes, at any depth.
  llvm::SmallVector<const cost::Access *> stores;
  bool hasBarrier = false;
};

struct UnrollPlan {
  llvm::DenseMap<const cost::Loop *, LoopPlan> loops;
  /// For each buffer: whether it is private and, after unrolling, only has
  /// constant indices, so that it lives in registers.
  std::vector<bool> isInRegisters;
};

UnrollPlan planUnrolling(const cost::Kernel &kernel, const Target &target);

} // namespace tilecast::model

#endif // TILECAST_LIB_MODEL_UNROLLING_H
