//===- Files.h - Reading and writing users' files -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SUPPORT_FILES_H
#define TILECAST_SUPPORT_FILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

#include <string>

namespace tilecast {

/// Reads a text file, or standard input for "-", less any byte-order mark.
llvm::Expected<std::string> readTextFile(llvm::StringRef path);

/// Parses one JSON value, refusing nesting deep enough to exhaust the stack.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text);

/// Calls `consume` on the object of each line of `text` that is not blank. An
/// error, from parsing or from `consume`, is prefixed with `name` and the line.
llvm::Error forEachJsonLine(
    llvm::StringRef text, llvm::StringRef name,
    llvm::function_ref<llvm::Error(const llvm::json::Object &)> consume);

/// The same for the file at `path`.
llvm::Error readJsonLines(
    llvm::StringRef path,
    llvm::function_ref<llvm::Error(const llvm::json::Object &)> consume);

/// Writes a file whole or not at all; "-" is standard output.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace tilecast

#endif // TILECAST_SUPPORT_FILES_H
