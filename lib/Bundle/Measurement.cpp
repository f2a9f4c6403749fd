//===- Measurement.cpp - The result of running a case ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Bundle/Measurement.h"

#include <cmath>

using namespace llvm;
using namespace tilecast::bundle;

StringRef tilecast::bundle::getName(Status status) {
  static constexpr StringLiteral names[] = {"ok", "wrong", "unlaunchable",
                                            "failed"};
  return names[static_cast<int>(status)];
}

json::Object Measurement::toJson(json::Object labels) const {
  auto set = [&](StringRef key, json::Value value) {
    if (value.getAsNull())
      labels.erase(key);
    else
      labels[key] = std::move(value);
  };
  // A driver's messages need not be UTF-8.
  auto toText = [](const std::string &text) -> json::Value {
    if (text.empty())
      return nullptr;
    return json::isUTF8(text) ? text : json::fixUTF8(text);
  };
  // Timers resolve no more than a nanosecond.
  auto toTime = [](std::optional<double> microseconds) -> json::Value {
    if (!microseconds)
      return nullptr;
    return std::round(*microseconds * 1000) / 1000;
  };
  bool ok = status == Status::Ok;
  set("version", version);
  set("status", getName(status));
  set("reason", toText(reason));
  set("device", toText(device));
  set("time_us", toTime(ok ? timeUs : std::nullopt));
  set("cublas_us", toTime(cublasUs));
  set("error", error);
  set("registers", registers);
  set("spill_bytes", spillBytes);
  return labels;
}
