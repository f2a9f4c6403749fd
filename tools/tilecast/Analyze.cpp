//===- Analyze.cpp - `tilecast analyze` -----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include "tilecast/Report/CostReport.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::tool;

static LogicalResult analyze();

static Command command("analyze",
                       "Print each kernel's cost as a symbolic expression",
                       analyze);
static InputOption input(command);

static cl::opt<std::string> kernel("kernel",
                                   cl::desc("Analyze this kernel alone"),
                                   cl::value_desc("name"), cl::sub(command),
                                   cl::cat(getCategory()));

namespace {
enum class CostFormat { Table, Json, Zeinfo };
} // namespace

static cl::opt<CostFormat> outputFormat(
    "format", cl::desc("Output format"),
    cl::values(clEnumValN(CostFormat::Table, "table", "For people (default)"),
               clEnumValN(CostFormat::Json, "json", "One JSON object a line"),
               clEnumValN(CostFormat::Zeinfo, "zeinfo",
                          "The cost section of Intel's zeinfo")),
    cl::init(CostFormat::Table), cl::sub(command), cl::cat(getCategory()));

static LogicalResult analyze() {
  Session session;
  mlir::OwningOpRef<mlir::ModuleOp> module = session.load(input);
  if (!module)
    return failure();
  FailureOr<std::vector<CostReport>> reports =
      computeCostReports(*module, kernel);
  if (failed(reports))
    return failure();
  if (reports->empty())
    warn("there is no GPU kernel in the input; tilecast-select-tiles and "
         "tilecast-apply-tiles make kernels of linalg ops");

  switch (outputFormat) {
  case CostFormat::Table:
    printTable(outs(), *reports);
    break;
  case CostFormat::Json:
    for (const CostReport &report : *reports)
      outs() << json::Value(toJson(&session.getContext(), report)) << '\n';
    break;
  case CostFormat::Zeinfo:
    printZeinfo(outs(), *reports, warn);
    break;
  }
  return success();
}
