//===- tilecast.cpp - The command-line tool -------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Command.h"

#include "tilecast/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

using namespace tilecast;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::cl::AddExtraVersionPrinter(
      [](llvm::raw_ostream &os) { os << "Tilecast " TILECAST_VERSION "\n"; });
  llvm::cl::HideUnrelatedOptions(tool::getCategory());
  llvm::cl::ParseCommandLineOptions(
      argc, argv, "Costs GPU kernels and picks their tiles, without a GPU\n");
  tool::Command *command = tool::Command::getSelected();
  return llvm::failed(
      command ? command->run()
              : tool::report(makeError("no command; see 'tilecast --help'")));
}
