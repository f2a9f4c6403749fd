//===- Candidates.h - The general kernel's configurations -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_LOOPS_CANDIDATES_H
#define TILECAST_LIB_CODEGEN_LOOPS_CANDIDATES_H

#include "Space.h"

namespace tilecast::loops {

/// Appends those that are worth trying. At least one is legal.
void enumerateCandidates(const Space &space, const Target &target,
                         std::vector<Config> &configs);

/// A good configuration for the second pass of a split reduction, which is too
/// small a share of the time to search for one.
Config chooseSecondPass(const Space &space, const Target &target);

} // namespace tilecast::loops

#endif // TILECAST_LIB_CODEGEN_LOOPS_CANDIDATES_H
