//===- Select.cpp - The `select` command ----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"
#include "Options.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tilecast/Selection/Selection.h"
#include "llvm/Support/InterleavedRange.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::tool;

static LogicalResult run();
static Command command("select", "Choose tiles for a program's ops", run);
static InputOption input(command);
static TargetOption targetOption(command);
static ModelOption modelOption(command);
static FormatOption formatOption(command);
static cl::opt<unsigned>
    top("top", cl::desc("List the N fastest candidates of each op; 0 for all"),
        cl::value_desc("N"), cl::init(1), cl::sub(command),
        cl::cat(getCategory()));

static StringRef getFunctionName(mlir::Operation *op) {
  auto function = op->getParentOfType<mlir::FunctionOpInterface>();
  return function ? function.getName() : "";
}

static json::Object toJson(const Candidate &candidate) {
  json::Array launches;
  for (const Resources &resources : candidate.launches)
    launches.push_back(
        json::Object{{"grid", json::Array(resources.grid)},
                     {"block", json::Array{resources.threads, 1, 1}},
                     {"shared_bytes", resources.sharedBytes}});
  return json::Object{{"config", toJson(candidate.config)},
                      {"time_us", candidate.timeUs},
                      {"launches", std::move(launches)}};
}

static json::Object toJson(const Decision &decision, const TimeModel &model) {
  json::Object result;
  if (decision.isSelected()) {
    result = toJson(decision.ranking.best.front());
    result["candidates"] = decision.ranking.numLegal;
    result["given"] = decision.isGiven;
    result["calibrated"] = model.isCalibrated();
    json::Array fused;
    for (mlir::Operation *op : decision.fused)
      fused.push_back(op->getName().getStringRef());
    result["fused"] = std::move(fused);
    if (top.getNumOccurrences() > 0) {
      json::Array ranking;
      for (const Candidate &candidate : decision.ranking.best)
        ranking.push_back(toJson(candidate));
      result["ranking"] = std::move(ranking);
    }
  } else {
    result["reason"] = decision.reason;
  }
  result["function"] = json::fixUTF8(getFunctionName(decision.op));
  result["op"] = json::fixUTF8(decision.op->getName().getStringRef());
  result["status"] = decision.isSelected() ? "selected" : "declined";
  return result;
}

static void printTable(const Decision &decision, const TimeModel &model) {
  outs() << '@' << getFunctionName(decision.op) << ": "
         << decision.op->getName();
  for (mlir::Operation *op : decision.fused)
    outs() << " with " << op->getName();
  if (!decision.isSelected()) {
    outs() << " is declined: " << decision.reason << '\n';
    return;
  }
  if (decision.isGiven)
    outs() << ", as configured";
  else
    outs() << ", best of " << decision.ranking.numLegal << " candidates";
  outs() << " on " << model.getTarget().name
         << (model.isCalibrated() ? "\n" : " (uncalibrated)\n");

  const char *row = "  {0,-12} {1,-12} {2,-10} {3,7} {4,12} {5,10}\n";
  outs() << formatv(row, "block tile", "thread tile", "grid", "threads",
                    "shared bytes", "time (us)");
  auto join = [](ArrayRef<int64_t> sizes) {
    return sizes.empty() ? "default" : interleaved(sizes, "x").str();
  };
  for (const auto &[config, launches, predictions, timeUs] :
       decision.ranking.best)
    outs() << formatv(row, join(config.block), join(config.thread),
                      join(launches[0].grid), launches[0].threads,
                      launches[0].sharedBytes, formatv("{0:f1}", timeUs).str());
}

static LogicalResult run() {
  Session session;
  mlir::OwningOpRef<mlir::ModuleOp> module = session.load(input);
  if (!module)
    return failure();
  Expected<TimeModel> model = loadModel(*module, targetOption, modelOption);
  if (!model)
    return report(model.takeError());
  SelectionOptions options;
  options.count = top == 0 ? SIZE_MAX : top.getValue();
  FailureOr<std::vector<Decision>> decisions =
      selectTiles(*module, *model, options);
  if (failed(decisions))
    return failure();

  for (const Decision &decision : *decisions) {
    if (formatOption == Format::Json)
      outs() << json::Value(toJson(decision, *model)) << '\n';
    else
      printTable(decision, *model);
  }
  if (decisions->empty() && formatOption == Format::Table)
    outs() << "There is no linalg op or loop nest to tile.\n";
  return success();
}
