//===- Child.h - A process that may crash or hang -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_RUNTIME_CHILD_H
#define TILECAST_LIB_RUNTIME_CHILD_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

#include <sys/types.h>

namespace tilecast::runtime {

/// Runs a function in a forked process, which sends JSON objects back. The
/// process is killed when this is destroyed, or when its parent dies.
class Child {
public:
  class Channel {
  public:
    explicit Channel(int descriptor) : descriptor(descriptor) {}
    void send(llvm::json::Object message) const;
    /// Restarts the receiver's timeout. Threads may call this together.
    void keepAlive() const;

  private:
    int descriptor;
  };

  explicit Child(llvm::function_ref<llvm::Error(const Channel &)> run);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  /// The next message; or the error that the function returned; or an error
  /// that says how the process ended, or that it was silent for too long.
  llvm::Expected<llvm::json::Object> receive(unsigned timeoutSeconds);

private:
  /// Kills the process if it lives, and returns its wait status.
  int stop();

  pid_t process = -1;
  int descriptor = -1;
  std::error_code startError;
  /// Read, but not yet returned.
  std::string pending;
};

} // namespace tilecast::runtime

#endif // TILECAST_LIB_RUNTIME_CHILD_H
