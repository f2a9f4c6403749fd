//===- Measurement.h - The result of running a case -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_BUNDLE_MEASUREMENT_H
#define TILECAST_BUNDLE_MEASUREMENT_H

#include "llvm/Support/JSON.h"

#include <optional>
#include <string>

namespace tilecast::bundle {

enum class Status {
  Ok,
  /// It ran, but differs from its reference or wrote outside its buffers.
  Wrong,
  /// The GPU refused the launch's sizes or resources.
  Unlaunchable,
  /// It did not assemble, faulted or hung, or could not be checked.
  Failed,
};

llvm::StringRef getName(Status status);

struct Measurement {
  static constexpr int version = 1;

  Status status = Status::Ok;
  /// Why the status is not `Ok`.
  std::string reason;
  std::string device;
  std::optional<double> timeUs;
  std::optional<double> cublasUs;
  /// The largest difference from the reference, in the units of `Check`.
  std::optional<double> error;
  std::optional<int> registers;
  std::optional<int> spillBytes;

  /// `labels` with this measurement in place of any earlier one.
  llvm::json::Object toJson(llvm::json::Object labels) const;
};

} // namespace tilecast::bundle

#endif // TILECAST_BUNDLE_MEASUREMENT_H
