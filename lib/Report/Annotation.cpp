//===- Annotation.cpp - Writing costs into the IR -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Report/Annotation.h"

#include "Sites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Builders.h"
#include "tilecast/Dialect/Dialect.h"
#include "tilecast/Dialect/TargetResolution.h"
#include "tilecast/Model/Model.h"

using namespace mlir;
using namespace tilecast;

namespace {
/// Works out every attribute before it changes anything.
class Annotator {
public:
  Annotator(ModuleOp module, const AnnotationOptions &options)
      : module(module), options(options), builder(module.getContext()) {}

  LogicalResult run();

private:
  LogicalResult addKernel(const KernelRef &kernel, const KernelCost &cost,
                          ArrayRef<SiteGroup> sites);
  void addLoops(Operation *kernel, const KernelCost &cost,
                const cost::SummaryNode &node);
  LogicalResult addPredictions(Operation *kernel, const cost::Kernel &tree,
                               ArrayRef<SiteGroup> sites);
  void addToTable(const KernelRef &kernel, Attribute cost);
  FailureOr<const TimeModel *> getModel(Operation *op);
  Attribute inChosenForm(Attribute cost) const;
  void write();

  struct Change {
    Operation *op;
    StringRef name;
    Attribute value;
  };

  ModuleOp module;
  const AnnotationOptions &options;
  Builder builder;
  SmallVector<Change> changes;
  DenseMap<Operation *, SmallVector<Attribute, 1>> loops;
  DenseMap<StringAttr, Attribute> table;
  Fingerprinter fingerprinter;
  /// By the module around the kernel, and by the target's name.
  DenseMap<Operation *, const TimeModel *> modelOfModule;
  llvm::StringMap<TimeModel> models;
};
} // namespace

Attribute Annotator::inChosenForm(Attribute cost) const {
  DictionaryAttr fields = getCostFields(cost);
  if (options.isBuiltinOnly)
    return fields;
  return CostAttr::get(fields.getContext(), fields);
}

void Annotator::addLoops(Operation *kernel, const KernelCost &cost,
                         const cost::SummaryNode &node) {
  if (node.kind == cost::SummaryNode::Kind::Loop) {
    // A loop in a function that the kernel calls has no count of its own.
    Operation *op = cost.loopOps[node.id];
    if (kernel->isProperAncestor(op))
      loops[op].push_back(
          encodeLoop(builder.getContext(), node, getHostName(kernel)));
  }
  for (const cost::SummaryNode &child : node.children)
    addLoops(kernel, cost, child);
}

/// The model for `op`'s target; null, with a warning, if the IR's own target is
/// not known. A fault in the options is an error.
FailureOr<const TimeModel *> Annotator::getModel(Operation *op) {
  auto [entry, isNew] =
      modelOfModule.try_emplace(SymbolTable::getNearestSymbolTable(op));
  if (!isNew)
    return entry->second;
  llvm::Expected<Target> target = resolveTarget(op, options.target);
  if (!target && options.target.empty()) {
    emitWarning(op->getLoc())
        << "no time is predicted: " << toString(target.takeError());
    return entry->second;
  }
  if (!target)
    return emitError(op->getLoc()) << toString(target.takeError());
  auto found = models.find(target->name);
  if (found == models.end()) {
    llvm::Expected<TimeModel> loaded = TimeModel::load(options.model, *target);
    if (!loaded)
      return emitError(op->getLoc()) << toString(loaded.takeError());
    found = models.try_emplace(target->name, std::move(*loaded)).first;
  }
  return entry->second = &found->second;
}

static DictionaryAttr encodePrediction(Builder &builder, const TimeModel &model,
                                       const Prediction &prediction) {
  NamedAttrList fields;
  fields.set("status", builder.getStringAttr(getName(prediction.status)));
  fields.set("target", builder.getStringAttr(model.getTarget().name));
  if (!prediction.isOk()) {
    fields.set("reason", builder.getStringAttr(prediction.reason));
    return fields.getDictionary(builder.getContext());
  }
  // To the nanosecond.
  fields.set("time_us", builder.getF64FloatAttr(
                            std::round(prediction.timeUs * 1000) / 1000));
  fields.set("model", builder.getStringAttr(getName(model.getKind())));
  fields.set("calibrated", builder.getBoolAttr(model.isCalibrated()));
  if (!prediction.resources.empty())
    fields.set("bottleneck",
               builder.getStringAttr(prediction.resources.front().name));
  return fields.getDictionary(builder.getContext());
}

LogicalResult Annotator::addPredictions(Operation *kernel,
                                        const cost::Kernel &tree,
                                        ArrayRef<SiteGroup> sites) {
  // A function with no launch in sight may still fix its own sizes.
  SiteGroup itself{{kernel}};
  if (sites.empty()) {
    auto isConstant = [](const sym::Expr &size) { return size.isConstant(); };
    if (!llvm::all_of(tree.grid, isConstant) ||
        !llvm::all_of(tree.block, isConstant))
      return success();
    sites = itself;
  }

  FailureOr<const TimeModel *> model = getModel(kernel);
  if (failed(model) || !*model)
    return success(succeeded(model));
  const Target &target = (*model)->getTarget();
  CompiledKernel compiled(tree, target);
  for (const SiteGroup &site : sites) {
    auto binding = expectedToOptional(bindLaunch(tree, site.launch, target));
    if (!binding)
      continue;
    Prediction prediction = (*model)->predict(compiled, *binding, site.launch);
    if (prediction.status == PredictionStatus::Unbound)
      continue;
    Attribute value = encodePrediction(builder, **model, prediction);
    for (Operation *op : site.ops)
      changes.push_back({op, predictionAttrName, value});
  }
  return success();
}

void Annotator::addToTable(const KernelRef &kernel, Attribute cost) {
  StringAttr name = builder.getStringAttr(kernel.name);
  StoredCost stored{name, name,
                    builder.getStringAttr(fingerprinter.compute(kernel.op)),
                    cost};
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel.op)) {
    // The names that outlining will give it.
    if (launch.getModuleAttr())
      stored.module = launch.getModuleAttr().getAttr();
    if (launch.getFunctionAttr())
      stored.function = launch.getFunctionAttr().getAttr();
    else if (auto host = launch->getParentOfType<SymbolOpInterface>())
      stored.function = builder.getStringAttr(
          (host.getNameAttr() ? host.getName() : "") + "_kernel");
  } else {
    stored.function = SymbolTable::getSymbolName(kernel.op);
    auto parent = dyn_cast<gpu::GPUModuleOp>(kernel.op->getParentOp());
    stored.module =
        parent ? parent.getSymNameAttr() : builder.getStringAttr("");
  }
  table[name] = stored.encode();
}

LogicalResult Annotator::addKernel(const KernelRef &kernel,
                                   const KernelCost &cost,
                                   ArrayRef<SiteGroup> sites) {
  MLIRContext *context = builder.getContext();
  cost::Summary summary = cost::summarize(cost.tree);
  Attribute general =
      inChosenForm(encodeCost(context, summary, getHostName(kernel.op)));
  changes.push_back({kernel.op, costAttrName, general});
  addLoops(kernel.op, cost, summary.root);
  addToTable(kernel, general);

  for (const SiteGroup &site : sites) {
    if (site.ops.front() == kernel.op)
      continue;
    Attribute special =
        site.binding.given.empty()
            ? general
            : inChosenForm(encodeCost(context, cost::summarize(cost::specialize(
                                                   cost.tree, site.binding))));
    for (Operation *op : site.ops)
      changes.push_back({op, costAttrName, special});
  }
  return options.predictsTime ? addPredictions(kernel.op, cost.tree, sites)
                              : success();
}

void Annotator::write() {
  // A launch of a binary keeps its cost, which can no longer be worked out.
  DenseSet<StringAttr> compiledModules;
  for (NamedAttribute entry : getCompiledCosts(module)) {
    StoredCost stored = cantFail(StoredCost::decode(entry.getValue()));
    stored.cost = inChosenForm(stored.cost);
    // A newer kernel may have taken its name.
    StringAttr name = entry.getName();
    if (table.contains(name))
      name = builder.getStringAttr(stored.module.getValue() +
                                   "::" + stored.function.getValue());
    table.try_emplace(name, stored.encode());
    compiledModules.insert(stored.module);
  }
  SmallVector<StringAttr> names;
  for (StringRef name :
       {costAttrName, loopsAttrName, predictionAttrName, costTableAttrName})
    names.push_back(builder.getStringAttr(name));
  module->walk([&](Operation *op) {
    if (op->getRawDictionaryAttrs().empty())
      return;
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    if (launch && compiledModules.contains(launch.getKernelModuleName())) {
      if (Attribute cost = op->getDiscardableAttr(costAttrName))
        op->setDiscardableAttr(costAttrName, inChosenForm(cost));
      return;
    }
    for (StringAttr name : names)
      if (op->getDiscardableAttr(name))
        op->removeDiscardableAttr(name);
  });

  for (const Change &change : changes)
    change.op->setDiscardableAttr(change.name, change.value);
  for (auto &[op, dimensions] : loops)
    op->setDiscardableAttr(loopsAttrName, builder.getArrayAttr(dimensions));
  SmallVector<NamedAttribute> entries;
  for (auto [name, entry] : table)
    entries.emplace_back(name, entry);
  if (!entries.empty())
    module->setDiscardableAttr(costTableAttrName,
                               builder.getDictionaryAttr(entries));
}

LogicalResult Annotator::run() {
  // A bad option is an error even if no launch needs it.
  if ((!options.target.empty() || !options.model.empty()) &&
      failed(getModel(module)))
    return failure();
  if (failed(
          forEachKernelCost(module, findKernels(module),
                            [&](const KernelRef &kernel, const KernelCost &cost,
                                ArrayRef<SiteGroup> sites) {
                              return addKernel(kernel, cost, sites);
                            })))
    return failure();
  write();
  return success();
}

LogicalResult tilecast::annotateCosts(ModuleOp module,
                                      const AnnotationOptions &options) {
  module.getContext()->getOrLoadDialect<TilecastDialect>();
  return Annotator(module, options).run();
}

SmallVector<NamedAttribute> tilecast::getCompiledCosts(ModuleOp module) {
  SmallVector<NamedAttribute> entries;
  DenseSet<StringAttr> binaries;
  SmallVector<DictionaryAttr> tables;
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto binary = dyn_cast<gpu::BinaryOp>(op))
      binaries.insert(binary.getSymNameAttr());
    if (!isa<ModuleOp>(op))
      return WalkResult::skip();
    if (auto table = op->getAttrOfType<DictionaryAttr>(costTableAttrName))
      tables.push_back(table);
    return WalkResult::advance();
  });
  for (DictionaryAttr table : tables)
    for (NamedAttribute entry : table)
      if (auto stored =
              expectedToOptional(StoredCost::decode(entry.getValue())))
        if (binaries.contains(stored->module) && getCostFields(stored->cost))
          entries.push_back(entry);
  return entries;
}

/// `attributes` without those of the dialect.
static DictionaryAttr withoutOurs(DictionaryAttr attributes) {
  auto kept = llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
    return !attribute.getName().getValue().starts_with("tilecast.");
  });
  if (kept.size() == attributes.size())
    return attributes;
  return DictionaryAttr::getWithSorted(attributes.getContext(), kept);
}

void tilecast::stripAttributes(Operation *root) {
  root->walk([](Operation *op) {
    DictionaryAttr all = op->getDiscardableAttrDictionary();
    DictionaryAttr kept = withoutOurs(all);
    for (NamedAttribute attribute : all)
      if (kept != all && !kept.contains(attribute.getName()))
        op->removeDiscardableAttr(attribute.getName());

    auto function = dyn_cast<FunctionOpInterface>(op);
    if (!function)
      return;
    for (unsigned i : llvm::seq(function.getNumArguments()))
      if (DictionaryAttr attributes = function.getArgAttrDict(i))
        function.setArgAttrs(i, withoutOurs(attributes));
    for (unsigned i : llvm::seq(function.getNumResults()))
      if (DictionaryAttr attributes = function.getResultAttrDict(i))
        function.setResultAttrs(i, withoutOurs(attributes));
  });
}
