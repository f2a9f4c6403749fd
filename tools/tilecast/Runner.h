//===- Runner.h - Runs a bundle in another process ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TOOLS_TILECAST_RUNNER_H
#define TILECAST_TOOLS_TILECAST_RUNNER_H

#include "tilecast/Bundle/Bundle.h"

namespace tilecast::tool {

/// The `tilecast-run` beside this program.
std::string getDefaultRunner();

/// Runs `bundle` with `program`, which acts like `tilecast-run`, and passes on
/// each line as soon as it comes. Fails, with what the program said, unless
/// there is a line for each case.
///
/// The Runtime library forks, which a process with MLIR's threads must not.
llvm::Error runBundle(llvm::StringRef program, const bundle::Bundle &bundle,
                      unsigned timeoutSeconds,
                      llvm::function_ref<llvm::Error(llvm::StringRef)> consume);

} // namespace tilecast::tool

#endif // TILECAST_TOOLS_TILECAST_RUNNER_H
