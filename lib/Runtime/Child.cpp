//===- Child.cpp - A process that may crash or hang -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Child.h"

#include "tilecast/Support/Error.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::runtime;

static constexpr StringLiteral errorKey = "child_error";

void Child::Channel::send(json::Object message) const {
  raw_fd_ostream(descriptor, /*shouldClose=*/false)
      << json::Value(std::move(message)) << '\n';
}

void Child::Channel::keepAlive() const {
  raw_fd_ostream(descriptor, /*shouldClose=*/false) << '\n';
}

Child::Child(function_ref<Error(const Channel &)> run) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    startError = errnoAsErrorCode();
    return;
  }
  descriptor = ends[0];
  process = fork();
  if (process < 0)
    startError = errnoAsErrorCode();
  if (process != 0) {
    close(ends[1]);
    return;
  }

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sys::unregisterHandlers();
  close(ends[0]);
  Channel channel(ends[1]);
  if (Error error = run(channel))
    channel.send(
        json::Object{{errorKey, json::fixUTF8(toString(std::move(error)))}});
  // The parent's buffers and exit handlers are not ours to run.
  _exit(0);
}

Child::~Child() {
  stop();
  if (descriptor >= 0)
    close(descriptor);
}

int Child::stop() {
  int status = 0;
  if (process > 0) {
    kill(process, SIGKILL);
    sys::RetryAfterSignal(-1, waitpid, std::exchange(process, -1), &status, 0);
  }
  return status;
}

Expected<json::Object> Child::receive(unsigned timeoutSeconds) {
  if (startError)
    return makeError("cannot start a process: {0}", startError.message());
  int timeoutMs = std::min<int64_t>(timeoutSeconds * int64_t(1000), INT32_MAX);
  size_t end;
  while (true) {
    pending.erase(0, pending.find_first_not_of('\n'));
    if ((end = pending.find('\n')) != std::string::npos)
      break;
    pollfd request = {descriptor, POLLIN, 0};
    if (sys::RetryAfterSignal(-1, poll, &request, 1, timeoutMs) == 0)
      return makeError("no result after {0} s", timeoutSeconds);
    char data[4096];
    ssize_t size =
        sys::RetryAfterSignal(-1, read, descriptor, &data[0], sizeof(data));
    if (size <= 0) {
      int status = stop();
      return makeError("the process that drives the GPU ended: {0}",
                       WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                           : "Exited");
    }
    pending.append(data, size);
  }

  Expected<json::Value> value = json::parse(StringRef(pending).take_front(end));
  pending.erase(0, end);
  if (!value)
    return value.takeError();
  json::Object &message = *value->getAsObject();
  if (std::optional<StringRef> error = message.getString(errorKey))
    return makeError("{0}", *error);
  return std::move(message);
}
