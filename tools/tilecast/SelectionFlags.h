//===- SelectionFlags.h - The options of all commands that select ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TOOLS_TILECAST_SELECTIONFLAGS_H
#define TILECAST_TOOLS_TILECAST_SELECTIONFLAGS_H

#include "Options.h"
#include "tilecast/Transforms/TilePasses.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecast::tool {

/// A command's counterpart of Transforms/SelectionOptions.td.
class SelectionFlags {
public:
  explicit SelectionFlags(Command &command)
      : only("only",
             llvm::cl::desc("Consider only configurations that match one of "
                            "these, such as block=[64|128,*,*],vector=4"),
             llvm::cl::value_desc("patterns"), llvm::cl::sub(command),
             llvm::cl::cat(getCategory())),
        ignore("ignore",
               llvm::cl::desc("Ignore configurations that match any of these"),
               llvm::cl::value_desc("patterns"), llvm::cl::sub(command),
               llvm::cl::cat(getCategory())),
        allowAtomics("allow-atomics",
                     llvm::cl::desc("Allow kernels that add with atomics, and "
                                    "so in no fixed order"),
                     llvm::cl::sub(command), llvm::cl::cat(getCategory())),
        fuse("fuse",
             llvm::cl::desc("Fuse elementwise ops where it pays (default); "
                            "--fuse=false keeps them apart"),
             llvm::cl::init(true), llvm::cl::sub(command),
             llvm::cl::cat(getCategory())) {}

  /// The `options` of a pass that selects, with what these flags say.
  template <typename Options = SelectTilesPassOptions>
  Options addTo(Options options) const {
    options.only = llvm::join(only, ";");
    options.ignore = llvm::join(ignore, ";");
    options.allowAtomics = allowAtomics;
    options.fuse = fuse;
    return options;
  }

private:
  llvm::cl::list<std::string> only, ignore;
  llvm::cl::opt<bool> allowAtomics, fuse;
};

} // namespace tilecast::tool

#endif // TILECAST_TOOLS_TILECAST_SELECTIONFLAGS_H
