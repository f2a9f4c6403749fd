//===- Runner.cpp - Runs a bundle in another process ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runner.h"

#include "tilecast/Support/Error.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tilecast;

std::string tool::getDefaultRunner() {
  static int anchor;
  SmallString<128> path(sys::fs::getMainExecutable("tilecast", &anchor));
  sys::path::remove_filename(path);
  sys::path::append(path, "tilecast-run");
  return std::string(path);
}

/// A file without a name, so that not even a kill leaves it behind. It is to be
/// read from its start.
static Expected<int> createScratch(function_ref<void(raw_ostream &)> write) {
  int file = -1;
  SmallString<128> path;
  std::error_code error =
      sys::fs::createTemporaryFile("tilecast", "", file, path);
  if (!error) {
    error = sys::fs::remove(path);
    raw_fd_ostream os(file, /*shouldClose=*/false);
    write(os);
    os.seek(0);
    error = os.has_error() ? os.error() : error;
    os.clear_error();
  }
  if (error)
    return makeError("cannot write a temporary file: {0}", error.message());
  return file;
}

static Expected<pid_t> spawn(std::string program, unsigned timeoutSeconds,
                             ArrayRef<int> streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (auto [number, file] : enumerate(streams))
    posix_spawn_file_actions_adddup2(&actions, file, int(number));
  std::string input = "-";
  std::string timeout = formatv("--timeout={0}", timeoutSeconds);
  char *arguments[] = {program.data(), input.data(), timeout.data(), nullptr};
  pid_t child = 0;
  int error = posix_spawnp(&child, program.c_str(), &actions, nullptr,
                           arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    return makeError("cannot start '{0}': {1}", program, sys::StrError(error));
  return child;
}

static Error forEachLine(int file, function_ref<Error(StringRef)> consume) {
  std::string pending;
  std::array<char, 4096> chunk;
  for (ssize_t size = 0; (size = sys::RetryAfterSignal(
                              -1, read, file, chunk.data(), chunk.size())) > 0;)
    for (char c : StringRef(chunk.data(), size))
      if (c != '\n')
        pending += c;
      else if (Error error = consume(std::exchange(pending, "")))
        return error;
  return Error::success();
}

Error tool::runBundle(StringRef program, const bundle::Bundle &bundle,
                      unsigned timeoutSeconds,
                      function_ref<Error(StringRef)> consume) {
  int input = -1, messages = -1, output[2] = {-1, -1};
  scope_exit closeAll([&] {
    for (int file : {input, messages, output[0], output[1]})
      if (file >= 0)
        close(file);
  });
  if (Error error = createScratch([&](raw_ostream &os) {
                      bundle.write(os);
                    }).moveInto(input))
    return error;
  if (Error error = createScratch([](raw_ostream &) {}).moveInto(messages))
    return error;
  if (pipe2(output, O_CLOEXEC) != 0)
    return errorCodeToError(errnoAsErrorCode());
  Expected<pid_t> child =
      spawn(program.str(), timeoutSeconds, {input, output[1], messages});
  if (!child)
    return child.takeError();
  close(std::exchange(output[1], -1));

  size_t numLines = 0;
  Error error = forEachLine(output[0], [&](StringRef line) {
    ++numLines;
    return consume(line);
  });
  if (error)
    kill(*child, SIGKILL);
  // Its status is no guide: a wrong variant makes it 1.
  sys::RetryAfterSignal(-1, waitpid, *child, nullptr, 0);
  if (error || numLines >= bundle.cases.size())
    return error;
  SmallString<256> text;
  lseek(messages, 0, SEEK_SET);
  consumeError(sys::fs::readNativeFileToEOF(messages, text));
  return makeError("'{0}' stopped after {1} of {2} measurements\n{3}", program,
                   numLines, bundle.cases.size(), StringRef(text).rtrim());
}
