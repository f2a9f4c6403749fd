//===- Options.h - Options that several commands take ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TOOLS_TILECAST_OPTIONS_H
#define TILECAST_TOOLS_TILECAST_OPTIONS_H

#include "Command.h"

namespace tilecast::tool {

/// A command's input file.
struct InputOption : llvm::cl::opt<std::string> {
  explicit InputOption(Command &command)
      : opt(llvm::cl::Positional, llvm::cl::Required,
            llvm::cl::desc("<MLIR file, or - for standard input>"),
            llvm::cl::sub(command), llvm::cl::cat(getCategory())) {}
};

/// `--target`; empty unless given.
struct TargetOption : llvm::cl::opt<std::string> {
  explicit TargetOption(Command &command)
      : opt("target",
            llvm::cl::desc("A GPU's name or JSON description (default: the "
                           "IR's target, else h100)"),
            llvm::cl::value_desc("name|file"), llvm::cl::sub(command),
            llvm::cl::cat(getCategory())) {}
};

/// `--model`; empty unless given.
struct ModelOption : llvm::cl::opt<std::string> {
  explicit ModelOption(Command &command)
      : opt("model", llvm::cl::desc("A time model's name, or a model file"),
            llvm::cl::value_desc("name|file"), llvm::cl::sub(command),
            llvm::cl::cat(getCategory())) {}
};

enum class Format { Table, Json };

/// `--format`, for a command that prints a table or JSON lines.
struct FormatOption : llvm::cl::opt<Format> {
  explicit FormatOption(Command &command)
      : opt("format", llvm::cl::desc("Output format"),
            llvm::cl::values(
                clEnumValN(Format::Table, "table", "For people (default)"),
                clEnumValN(Format::Json, "json", "One JSON object a line")),
            llvm::cl::init(Format::Table), llvm::cl::sub(command),
            llvm::cl::cat(getCategory())) {}
};

} // namespace tilecast::tool

#endif // TILECAST_TOOLS_TILECAST_OPTIONS_H
