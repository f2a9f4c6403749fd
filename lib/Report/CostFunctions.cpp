//===- CostFunctions.cpp - Costs as host functions ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Report/CostFunctions.h"

#include "ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Dialect/CostAttrs.h"

using namespace mlir;
using namespace tilecast;
using cost::Parameter;
using sym::Expr;

/// The arguments that come before a kernel function's own.
static constexpr StringLiteral sizeNames[] = {"grid_dim.x",  "grid_dim.y",
                                              "grid_dim.z",  "block_dim.x",
                                              "block_dim.y", "block_dim.z"};

/// The value of `parameter`, or null if the host cannot get it from these.
static Value getParameter(ImplicitLocOpBuilder &builder,
                          const Parameter &parameter, ValueRange sizes,
                          ValueRange arguments) {
  using Source = Parameter::Source;
  if (parameter.source == Source::Grid || parameter.source == Source::Block) {
    size_t first = parameter.source == Source::Grid ? 0 : 3;
    return sizes.empty() ? Value() : sizes[first + parameter.position];
  }
  if (parameter.source == Source::Loaded || parameter.source == Source::Host)
    return {};
  Value argument = arguments[parameter.argument];
  Type type = argument.getType();
  if (parameter.source == Source::Argument)
    return type.isSignlessIntOrIndex() ? argument : Value();
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return {};
  if (parameter.source == Source::Size)
    return memref::DimOp::create(builder, argument, parameter.position);
  if (!memref.isStrided())
    return {};
  auto layout = memref::ExtractStridedMetadataOp::create(builder, argument);
  return parameter.source == Source::Offset
             ? Value(layout.getOffset())
             : Value(layout.getStrides()[parameter.position]);
}

static SmallVector<Expr> getTotals(const cost::Kernel &tree,
                                   ArrayRef<cost::Metric> metrics) {
  cost::Binding fallbacks;
  for (const cost::Unknown &unknown : tree.unknowns)
    fallbacks.assumed[unknown.symbol.getName()] = unknown.fallback;
  cost::Counts counts = cost::computeLaunchCounts(tree);
  return llvm::map_to_vector<6>(metrics, [&](cost::Metric metric) {
    return fallbacks.apply(counts[metric]);
  });
}

/// The totals are derived for sizes of at least 1. Other launches run nothing.
static void zeroIfEmpty(ImplicitLocOpBuilder &builder, ValueRange sizes,
                        MutableArrayRef<Value> counts) {
  if (sizes.empty())
    return;
  Value least = sizes.front();
  for (Value size : sizes.drop_front())
    least = arith::MinSIOp::create(builder, least, size);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value isEmpty =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, least, one);
  Value zero = arith::ConstantIntOp::create(builder, 0, 64);
  for (Value &count : counts)
    count = arith::SelectOp::create(builder, isEmpty, zero, count);
}

static OwningOpRef<func::FuncOp> buildFunction(const KernelRef &kernel,
                                               const cost::Kernel &tree,
                                               ArrayRef<cost::Metric> metrics) {
  ImplicitLocOpBuilder builder(kernel.op->getLoc(), kernel.op->getContext());
  auto source = dyn_cast<FunctionOpInterface>(kernel.op);
  size_t numSizes = source ? std::size(sizeNames) : 0;
  if (!source)
    source = kernel.op->getParentOfType<FunctionOpInterface>();

  SmallVector<Type> inputs(numSizes, builder.getIndexType());
  if (source)
    llvm::append_range(inputs, source.getArgumentTypes());
  SmallVector<Type> results(metrics.size(), builder.getI64Type());
  auto [module, function] = StringRef(kernel.name).split("::");
  std::string name =
      (module + (function.empty() ? "" : "_") + function + "_cost").str();
  OwningOpRef<func::FuncOp> built = func::FuncOp::create(
      builder, name, builder.getFunctionType(inputs, results));
  built.get()->setDiscardableAttr(costOfAttrName,
                                  builder.getStringAttr(kernel.name));
  Block *body = built->addEntryBlock();
  builder.setInsertionPointToEnd(body);

  SmallVector<Expr> totals = getTotals(tree, metrics);
  SmallVector<Value> given(body->getArguments());
  SmallVector<StringRef> names(sizeNames, sizeNames + numSizes);
  names.resize(inputs.size());
  ExprEmitter emitter(builder);
  for (const Parameter &parameter : tree.parameters) {
    if (llvm::none_of(totals, [&](const Expr &total) {
          return total.dependsOn(parameter.symbol);
        }))
      continue;
    Value value =
        getParameter(builder, parameter, ArrayRef(given).take_front(numSizes),
                     ArrayRef(given).drop_front(numSizes));
    if (!value) {
      value = body->addArgument(builder.getI64Type(), builder.getLoc());
      names.push_back(parameter.symbol.getName());
    }
    emitter.bind(parameter.symbol, value);
  }
  SmallVector<Value> counts = llvm::map_to_vector(
      totals, [&](const Expr &total) { return emitter.emitCount(total); });
  zeroIfEmpty(builder, ArrayRef(given).take_front(numSizes), counts);
  func::ReturnOp::create(builder, counts);

  built->setType(builder.getFunctionType(body->getArgumentTypes(), results));
  for (auto [i, argumentName] : llvm::enumerate(names))
    if (!argumentName.empty())
      built->setArgAttr(i, nameAttrName, builder.getStringAttr(argumentName));
  for (auto [i, metric] : llvm::enumerate(metrics))
    built->setResultAttr(i, nameAttrName,
                         builder.getStringAttr(cost::getName(metric)));
  return built;
}

/// Checks that `function` can take the place of `existing`, which has its name.
static LogicalResult checkReplaceable(Operation *existing,
                                      func::FuncOp function, ModuleOp host) {
  auto earlier = dyn_cast<func::FuncOp>(existing);
  if (!earlier || (!earlier.isDeclaration() &&
                   earlier->getDiscardableAttr(costOfAttrName) !=
                       function->getDiscardableAttr(costOfAttrName)))
    return emitError(existing->getLoc())
           << "'" << function.getName()
           << "' is the name of a kernel's cost function, and is taken";
  if (earlier.getFunctionType() != function.getFunctionType() &&
      (earlier.isDeclaration() || !earlier.symbolKnownUseEmpty(host)))
    return emitError(existing->getLoc())
           << "the cost function '" << function.getName() << "' has the type "
           << function.getFunctionType();
  return success();
}

LogicalResult tilecast::emitCostFunctions(ModuleOp module,
                                          ArrayRef<cost::Metric> metrics) {
  struct Addition {
    ModuleOp host;
    OwningOpRef<func::FuncOp> function;
    Operation *existing;
  };
  SmallVector<Addition> additions;
  SymbolTableCollection symbols;
  DenseSet<std::pair<Operation *, StringAttr>> added;
  for (const KernelRef &kernel : findKernels(module)) {
    FailureOr<KernelCost> cost = computeKernelCost(kernel);
    if (failed(cost))
      return failure();
    OwningOpRef<func::FuncOp> function =
        buildFunction(kernel, cost->tree, metrics);
    auto host = kernel.op->getParentOfType<ModuleOp>();
    StringAttr name = function->getSymNameAttr();
    if (!added.insert({host, name}).second)
      return emitError(kernel.op->getLoc())
             << "two kernels would have the cost function '" << name.getValue()
             << "'";
    Operation *existing = symbols.lookupSymbolIn(host, name);
    if (existing && failed(checkReplaceable(existing, *function, host)))
      return failure();
    additions.push_back({host, std::move(function), existing});
  }

  for (auto &[host, function, existing] : additions) {
    if (!existing) {
      host.push_back(function.release());
      continue;
    }
    // It keeps its visibility, and attributes such as `llvm.emit_c_interface`.
    function->setVisibility(SymbolTable::getSymbolVisibility(existing));
    for (NamedAttribute attribute : existing->getDiscardableAttrs())
      if (!function.get()->hasAttr(attribute.getName()))
        function.get()->setAttr(attribute.getName(), attribute.getValue());
    OpBuilder(existing).insert(function.release());
    existing->erase();
  }
  return success();
}
