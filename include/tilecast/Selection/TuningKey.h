//===- TuningKey.h - A problem's key in the tuning log --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SELECTION_TUNINGKEY_H
#define TILECAST_SELECTION_TUNINGKEY_H

#include "tilecast/Codegen/Problem.h"
#include "tilecast/Search/TuningLog.h"
#include "tilecast/Target/Target.h"

namespace tilecast {

/// The code generator's version. It is a digest of the kernels of some sample
/// problems, which a test computes anew: neither can change without the other.
llvm::StringRef getGeneratorVersion();

/// The key of `problem` at its typical sizes.
TuningKey computeTuningKey(const Problem &problem, const Target &target);

} // namespace tilecast

#endif // TILECAST_SELECTION_TUNINGKEY_H
