//===- CostReport.cpp - Gathering reports, and their JSON -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Report/CostReport.h"

#include "Sites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tilecast/Report/Annotation.h"

using namespace mlir;
using namespace tilecast;
namespace json = llvm::json;

static std::string getLocation(Operation *op) {
  auto location = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!location)
    return "";
  return (location.getFilename().getValue() + ":" + Twine(location.getLine()) +
          ":" + Twine(location.getColumn()))
      .str();
}

cost::Certainty CostFigures::getCertainty() const {
  cost::Certainty certainty = cost::getCertainty(summary);
  if (!totals)
    return certainty;
  return std::max(certainty, *llvm::max_element(totals->certainty.values));
}

static CostFigures getFigures(const cost::Kernel &tree) {
  CostFigures figures{cost::summarize(tree), cost::computeLaunchCounts(tree)};
  if (auto binding = expectedToOptional(cost::bind(tree, {}))) {
    cost::Totals totals = cost::computeTotals(tree, *binding);
    if (totals.missing.empty())
      figures.totals = std::move(totals);
  }
  return figures;
}

static CostReport getReport(const KernelRef &kernel, const cost::Kernel &tree,
                            ArrayRef<SiteGroup> sites) {
  CostReport report{getFigures(tree), getLocation(kernel.op)};
  report.argumentsOf = getHostName(kernel.op);
  for (const SiteGroup &site : sites) {
    // A site that gives nothing would only repeat the kernel's cost.
    if (site.binding.given.empty())
      continue;
    SiteReport added{getFigures(cost::specialize(tree, site.binding))};
    llvm::transform(site.ops, std::back_inserter(added.locations), getLocation);
    added.argumentsOf = report.argumentsOf;
    report.sites.push_back(std::move(added));
  }
  return report;
}

FailureOr<std::vector<CostReport>>
tilecast::computeCostReports(ModuleOp module, StringRef only) {
  std::vector<CostReport> reports;
  for (NamedAttribute entry : getCompiledCosts(module)) {
    if (!only.empty() && entry.getName() != only)
      continue;
    Attribute stored = cantFail(StoredCost::decode(entry.getValue())).cost;
    llvm::Expected<cost::Summary> summary = decodeCost(stored);
    if (!summary)
      return emitError(module.getLoc()) << toString(summary.takeError());
    CostReport &report = reports.emplace_back();
    report.summary = std::move(*summary);
    report.formulas = cost::computeLaunchCounts(report.summary);
    report.summary.name = entry.getName().str();
    report.argumentsOf = getArgumentsOf(stored);
    report.isStored = true;
  }

  SmallVector<KernelRef> kernels = findKernels(module);
  if (!only.empty()) {
    if (!reports.empty())
      return reports;
    llvm::Expected<KernelRef> kernel = lookupKernel(kernels, only);
    if (!kernel)
      return emitError(module.getLoc()) << toString(kernel.takeError());
    kernels = {*kernel};
  }
  if (failed(forEachKernelCost(
          module, kernels,
          [&](const KernelRef &kernel, const KernelCost &cost,
              ArrayRef<SiteGroup> sites) {
            reports.push_back(getReport(kernel, cost.tree, sites));
            return success();
          })))
    return failure();
  return reports;
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

static json::Value toJsonString(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

/// One of the attributes that `encodeCost` uses.
static json::Value toJsonValue(Attribute attribute) {
  if (auto fields = dyn_cast<DictionaryAttr>(attribute)) {
    json::Object object;
    for (NamedAttribute field : fields)
      object[field.getName().str()] = toJsonValue(field.getValue());
    return object;
  }
  if (auto items = dyn_cast<ArrayAttr>(attribute))
    return json::Array(llvm::map_range(items, toJsonValue));
  if (auto flag = dyn_cast<BoolAttr>(attribute))
    return flag.getValue();
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return integer.getInt();
  return toJsonString(cast<StringAttr>(attribute));
}

static json::Object toJsonCounts(MLIRContext *context,
                                 const cost::Counts &counts) {
  json::Object object;
  for (cost::Metric metric : cost::getMetrics())
    object[cost::getName(metric)] =
        toJsonValue(encodeExpr(context, counts[metric]));
  return object;
}

static json::Object toJsonCost(MLIRContext *context,
                               const CostFigures &figures) {
  const auto &[summary, formulas, totals, argumentsOf] = figures;
  json::Value fields =
      toJsonValue(encodeCost(context, summary, argumentsOf, Locations::Write));
  json::Object object = std::move(*fields.getAsObject());
  for (StringRef list : {"parameters", "unknowns", "assumptions"})
    object.try_emplace(list, json::Array());
  object["per_thread"] =
      toJsonCounts(context, cost::computeThreadCounts(summary));
  object["totals"] = toJsonCounts(context, formulas);
  object["certainty"] = cost::getName(figures.getCertainty());
  object["exact"] = figures.getCertainty() == cost::Certainty::Exact;
  if (totals) {
    cost::Counts counts;
    for (cost::Metric metric : cost::getMetrics())
      counts[metric] = totals->counts[metric];
    object["counts"] = toJsonCounts(context, counts);
    object["caveats"] =
        json::Array(llvm::map_range(totals->caveats, toJsonString));
  }
  return object;
}

json::Object tilecast::toJson(MLIRContext *context, const CostReport &report) {
  json::Object object = toJsonCost(context, report);
  object["kernel"] = toJsonString(report.summary.name);
  object["stored"] = report.isStored;
  if (!report.location.empty())
    object["location"] = toJsonString(report.location);
  json::Array sites;
  for (const SiteReport &site : report.sites) {
    json::Object added = toJsonCost(context, site);
    added["locations"] =
        json::Array(llvm::map_range(site.locations, toJsonString));
    sites.push_back(std::move(added));
  }
  object["sites"] = std::move(sites);
  return object;
}
