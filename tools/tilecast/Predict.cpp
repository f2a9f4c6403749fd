//===- Predict.cpp - The `predict` command --------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelCache.h"
#include "Models.h"
#include "Options.h"

#include "tilecast/Report/Prediction.h"
#include "tilecast/Support/Files.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::tool;

static LogicalResult predict();

static Command command("predict", "Predict the run time of launches", predict);
static InputOption input(command);
static TargetOption targetOption(command);
static ModelOption modelOption(command);
static FormatOption outputFormat(command);

static cl::opt<std::string> launchesPath(
    "launches",
    cl::desc("Launches as JSON lines, or - for standard input (default: the "
             "launch sites in the IR)"),
    cl::value_desc("file"), cl::sub(command), cl::cat(getCategory()));

static cl::opt<bool>
    explain("explain",
            cl::desc("Show each launch's resources and costliest lines"),
            cl::sub(command), cl::cat(getCategory()));

static cl::opt<bool> showFeatures("features",
                                  cl::desc("Also show the model's features"),
                                  cl::sub(command), cl::cat(getCategory()));

/// Adds the time of the further pass over memory that `launch` asks for.
static Error addExtraPass(const json::Object &launch, const TimeModel &model,
                          LaunchReport &report) {
  const json::Value *value = launch.get("extra_pass_bytes");
  if (!value)
    return Error::success();
  int64_t bytes = value->getAsInteger().value_or(-1);
  if (bytes < 0)
    return createStringError(
        "'extra_pass_bytes' must be an integer that is not negative");
  double timeUs = model.computeExtraPassUs(double(bytes));
  report.extraPassUs = timeUs;
  report.prediction.timeUs += timeUs;
  return Error::success();
}

static Expected<std::vector<LaunchReport>>
predictLaunches(mlir::ModuleOp module, const TimeModel &model) {
  KernelCache kernels(module, model.getTarget());
  std::vector<LaunchReport> reports;
  auto add = [&](const cost::Launch &launch) -> Error {
    Expected<const KernelCache::Entry &> kernel = kernels.lookup(launch.kernel);
    if (!kernel)
      return kernel.takeError();
    return computeLaunchReport(kernel->tree, kernel->compiled, launch, model)
        .moveInto(reports.emplace_back());
  };

  if (!launchesPath.empty()) {
    if (Error error =
            readJsonLines(launchesPath, [&](const json::Object &object) {
              Expected<cost::Launch> launch = cost::parseLaunch(object);
              if (Error error = launch ? add(*launch) : launch.takeError())
                return error;
              return addExtraPass(object, model, reports.back());
            }))
      return error;
    return reports;
  }
  for (LaunchSite &site : findLaunchSites(module, kernels.getKernels())) {
    site.launch.kernel = site.kernel.name;
    if (Error error = add(site.launch)) {
      site.op->emitError(toString(std::move(error)));
      return makeError("cannot predict a launch of '{0}'", site.kernel.name);
    }
  }
  if (reports.empty())
    return makeError("the input launches no kernel; give launches with "
                     "--launches");
  return reports;
}

static void print(ArrayRef<LaunchReport> reports, const TimeModel &model) {
  if (outputFormat == Format::Json) {
    for (const LaunchReport &report : reports)
      outs() << json::Value(toJson(report, model, showFeatures)) << '\n';
  } else if (explain || showFeatures) {
    interleave(
        reports, outs(),
        [&](const LaunchReport &report) {
          printExplanation(outs(), report, model, showFeatures);
        },
        "\n");
  } else {
    printTable(outs(), reports, model);
  }
}

static LogicalResult predict() {
  if (input == "-" && launchesPath == "-")
    return report(
        makeError("the IR and the launches cannot both be standard input"));
  Session session;
  mlir::OwningOpRef<mlir::ModuleOp> module = session.load(input);
  if (!module)
    return failure();
  Expected<TimeModel> model = loadModel(*module, targetOption, modelOption);
  if (!model)
    return report(model.takeError());
  Expected<std::vector<LaunchReport>> reports =
      predictLaunches(*module, *model);
  if (!reports)
    return report(reports.takeError());
  print(*reports, *model);
  return success();
}
