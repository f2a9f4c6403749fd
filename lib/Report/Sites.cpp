//===- Sites.cpp - The launches of each kernel ----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sites.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace tilecast;

static SmallVector<SiteGroup, 1>
groupSites(const cost::Kernel &kernel, ArrayRef<const LaunchSite *> sites) {
  SmallVector<SiteGroup, 1> groups;
  llvm::StringMap<size_t> groupOfLaunch;
  for (const LaunchSite *site : sites) {
    llvm::Expected<cost::Binding> binding = cost::bind(kernel, site->launch);
    if (!binding) {
      emitWarning(site->op->getLoc())
          << "this launch has no cost: " << toString(binding.takeError());
      continue;
    }
    std::string key;
    if (sites.size() > 1)
      llvm::raw_string_ostream(key) << llvm::json::Value(toJson(site->launch));
    auto [entry, isNew] = groupOfLaunch.try_emplace(key, groups.size());
    if (isNew)
      groups.push_back({{}, site->launch, std::move(*binding)});
    groups[entry->second].ops.push_back(site->op);
  }
  return groups;
}

StringRef tilecast::getHostName(Operation *kernel) {
  if (isa<FunctionOpInterface>(kernel))
    return "";
  auto host = kernel->getParentOfType<FunctionOpInterface>();
  return host ? host.getName() : "";
}

LogicalResult tilecast::forEachKernelCost(
    Operation *root, ArrayRef<KernelRef> kernels,
    function_ref<LogicalResult(const KernelRef &, const KernelCost &,
                               ArrayRef<SiteGroup>)>
        visit) {
  auto sites = findLaunchSites(root, kernels);
  DenseMap<Operation *, SmallVector<const LaunchSite *, 1>> sitesOfKernel;
  for (const LaunchSite &site : sites)
    sitesOfKernel[site.kernel.op].push_back(&site);

  for (const KernelRef &kernel : kernels) {
    FailureOr<KernelCost> cost = computeKernelCost(kernel);
    if (failed(cost) ||
        failed(visit(kernel, *cost,
                     groupSites(cost->tree, sitesOfKernel[kernel.op]))))
      return failure();
  }
  return success();
}
