//===- Targets.cpp - The `targets` command --------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include "tilecast/Model/Model.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::tool;

static LogicalResult listTargets();

static Command command("targets", "List the GPUs that Tilecast knows",
                       listTargets);
static FormatOption outputFormat(command);

static cl::list<std::string>
    names(cl::Positional, cl::desc("[names or JSON files (default: all)]"),
          cl::sub(command), cl::cat(getCategory()));

static LogicalResult listTargets() {
  std::vector<Target> targets;
  if (names.empty())
    targets = getBuiltinTargets().vec();
  for (const std::string &name : names)
    if (Error error = lookupTarget(name).moveInto(targets.emplace_back()))
      return report(std::move(error));

  if (outputFormat == Format::Json) {
    for (const Target &target : targets)
      outs() << json::Value(toJson(target)) << '\n';
    return success();
  }
  const char *row = "{0,-8} {1,-7} {2,5} {3,11} {4,9} {5,6}  {6,-12}  {7}\n";
  outs() << formatv(row, "name", "chip", "cores", "f32 TFLOP/s", "DRAM GB/s",
                    "L2 MiB", "model", "description");
  for (const Target &target : targets) {
    double teraflops =
        double(target.numCores) * target.fp32Lanes * target.clockGHz / 500;
    bool isCalibrated = cantFail(TimeModel::load("", target)).isCalibrated();
    outs() << formatv(
        row, target.name, target.architecture, target.numCores,
        formatv("{0:F1}", teraflops), formatv("{0:F0}", target.dramGBPerSecond),
        target.l2Bytes >> 20, isCalibrated ? "fitted" : "uncalibrated",
        target.description);
  }
  return success();
}
