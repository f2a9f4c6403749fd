//===- CostReport.h - Costs as tables, JSON and zeinfo --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_REPORT_COSTREPORT_H
#define TILECAST_REPORT_COSTREPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "tilecast/Cost/Summary.h"

namespace tilecast {

/// A kernel's cost, for any launch or for some.
struct CostFigures {
  cost::Summary summary;
  /// The totals of all threads, as expressions.
  cost::Counts formulas;
  /// Their values, if every size that they need is known.
  std::optional<cost::Totals> totals;
  /// The host function whose arguments the symbols stand for, if they are not
  /// the kernel's own.
  std::string argumentsOf;

  /// That of the least certain figure.
  cost::Certainty getCertainty() const;
};

/// The sites that launch a kernel with the same constants, which are put in.
struct SiteReport : CostFigures {
  /// "file:line:column" of each; empty where it is unknown.
  std::vector<std::string> locations;
};

/// What is known of one kernel's cost.
struct CostReport : CostFigures {
  std::string location;
  std::vector<SiteReport> sites;
  /// Whether the kernel is a binary, whose cost comes from the module's table.
  bool isStored = false;
};

/// A report for each kernel in `module`, or for the one called `only`, and for
/// each stored cost of a binary. On failure there is an error on the IR.
mlir::FailureOr<std::vector<CostReport>>
computeCostReports(mlir::ModuleOp module, llvm::StringRef only = "");

/// Prints the nested expression of one thread, the totals, and what their
/// symbols mean.
void printTable(llvm::raw_ostream &os, llvm::ArrayRef<CostReport> reports);

/// The fields of the cost attribute, with names, locations and totals.
llvm::json::Object toJson(mlir::MLIRContext *context, const CostReport &report);

/// Prints the `kernels_cost_info` section of Intel's zeinfo, and calls `warn`
/// with each thing that the format cannot hold.
void printZeinfo(llvm::raw_ostream &os, llvm::ArrayRef<CostReport> reports,
                 llvm::function_ref<void(const llvm::Twine &)> warn);

} // namespace tilecast

#endif // TILECAST_REPORT_COSTREPORT_H
