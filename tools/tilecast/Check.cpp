//===- Check.cpp - The `check` command ------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "tilecast/Executor/Comparison.h"
#include "tilecast/Support/Error.h"
#include "tilecast/Transforms/Registration.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::tool;
namespace cl = llvm::cl;
using exec::Problem;

static LogicalResult check();

static Command command("check",
                       "Run tiled kernels on the CPU, and compare them with "
                       "the untiled ops",
                       check);
static InputOption input(command);
static TargetOption target(command);
static FormatOption format(command);

static cl::opt<std::string> functionName(
    "function", cl::desc("The function to check (default: each public one)"),
    cl::value_desc("name"), cl::sub(command), cl::cat(getCategory()));
static cl::opt<std::string> referenceName(
    "reference", cl::desc("Tile nothing, and compare with this function"),
    cl::value_desc("name"), cl::sub(command), cl::cat(getCategory()));
static cl::opt<uint64_t> seed("seed", cl::desc("The seed of the inputs"),
                              cl::init(exec::Inputs().seed), cl::sub(command),
                              cl::cat(getCategory()));
static cl::opt<unsigned> dynamicSize(
    "dynamic-size",
    cl::desc("Each dynamic size and integer argument that --args leaves open"),
    cl::init(exec::Inputs().dynamicSize), cl::sub(command),
    cl::cat(getCategory()));
static cl::list<std::string> givenArguments(
    "args",
    cl::desc("For each argument a shape, an integer, or _ to leave it open"),
    cl::value_desc("8x16,_,3"), cl::CommaSeparated, cl::sub(command),
    cl::cat(getCategory()));
static cl::opt<uint64_t>
    maxSteps("max-steps",
             cl::desc("The most scalar operations in one run of a function"),
             cl::init(exec::Options().maxSteps), cl::sub(command),
             cl::cat(getCategory()));
static cl::opt<unsigned> subgroupSize("subgroup-size",
                                      cl::desc("The threads in a warp"),
                                      cl::init(exec::Options().subgroupSize),
                                      cl::sub(command), cl::cat(getCategory()));

static llvm::Expected<exec::Inputs> parseInputs() {
  exec::Inputs inputs;
  inputs.seed = seed;
  inputs.dynamicSize = dynamicSize;
  for (StringRef text : givenArguments) {
    SmallVector<int64_t, 4> &numbers = inputs.given.emplace_back();
    if (text == "_")
      continue;
    for (StringRef number : llvm::split(text, 'x'))
      if (number.getAsInteger(10, numbers.emplace_back()))
        return makeError("--args: '{0}' is not a shape, an integer or _", text);
  }
  return inputs;
}

static LogicalResult tile(ModuleOp module) {
  registerTilecastPasses();
  std::string options = target.empty() ? "" : "{target=\"" + target + "\"}";
  PassManager passes(module.getContext());
  if (failed(parsePassPipeline(
          "tilecast-select-tiles" + options + ",tilecast-apply-tiles", passes)))
    return failure();
  return passes.run(module);
}

static llvm::Expected<func::FuncOp> lookupFunction(ModuleOp module,
                                                   StringRef name) {
  SmallVector<StringRef> known;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == name)
      return function;
    known.push_back(function.getName());
  }
  return makeError("there is no function '{0}'; the functions are: {1}", name,
                   llvm::iterator_range(known));
}

/// Whether `function` or one that it calls has a launch.
static bool launchesKernel(func::FuncOp function) {
  SetVector<Operation *> functions;
  functions.insert(function);
  bool found = false;
  for (size_t next = 0; next < functions.size() && !found; ++next)
    functions[next]->walk([&](Operation *op) {
      found |= isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op);
      if (auto call = dyn_cast<CallOpInterface>(op))
        if (Operation *callee = call.resolveCallable())
          functions.insert(callee);
    });
  return found;
}

static StringRef getStatus(const exec::Comparison &comparison) {
  if (!comparison.problem)
    return "passed";
  switch (comparison.problem->kind) {
  case Problem::Kind::Unsupported:
    return "unsupported";
  case Problem::Kind::TooLarge:
    return "too_large";
  case Problem::Kind::Fault:
    return "fault";
  case Problem::Kind::Race:
    return "race";
  case Problem::Kind::Mismatch:
    return "mismatch";
  }
  llvm_unreachable("unknown kind of problem");
}

static bool wasCompared(const exec::Comparison &comparison) {
  return !comparison.problem ||
         comparison.problem->kind == Problem::Kind::Mismatch;
}

namespace {
struct Result {
  StringRef function;
  /// Unset for a function that launches no kernel.
  std::optional<exec::Comparison> comparison;
};
} // namespace

static void printJson(const Result &result) {
  llvm::json::OStream json(llvm::outs());
  json.object([&] {
    json.attribute("function", llvm::json::fixUTF8(result.function));
    if (!result.comparison) {
      json.attribute("status", "skipped");
      json.attribute("reason", "it launches no kernel");
      return;
    }
    const exec::Comparison &comparison = *result.comparison;
    json.attribute("status", getStatus(comparison));
    if (comparison.problem)
      json.attribute("reason",
                     llvm::json::fixUTF8(comparison.problem->message));
    if (!wasCompared(comparison))
      return;
    json.attribute("launches", comparison.launches);
    json.attribute("elements", comparison.elements);
    json.attribute("mismatches", comparison.mismatches);
    json.attribute("error", comparison.error);
    json.attribute("tolerance", comparison.tolerance);
    json.attribute("positive_inputs", comparison.hasPositiveInputs);
    const exec::Counts &counts = comparison.counts;
    json.attributeObject("counts", [&] {
      json.attribute("flops", counts.flops);
      json.attribute("special_ops", counts.specialOps);
      json.attribute("atomics", counts.atomics);
      json.attribute("shuffles", counts.shuffles);
      json.attribute("barriers", counts.barriers);
      json.attribute("global_load_bytes", counts.globalLoadBytes);
      json.attribute("global_store_bytes", counts.globalStoreBytes);
      json.attribute("shared_load_bytes", counts.sharedLoadBytes);
      json.attribute("shared_store_bytes", counts.sharedStoreBytes);
    });
  });
  llvm::outs() << '\n';
}

static void printTable(ArrayRef<Result> results) {
  size_t width = StringRef("function").size();
  for (const Result &result : results)
    width = std::max(width, result.function.size());
  llvm::raw_ostream &os = llvm::outs();
  os << llvm::left_justify("function", width)
     << "  status       launches    elements  mismatches     error  "
        "tolerance\n";
  for (const auto &[function, comparison] : results) {
    os << llvm::left_justify(function, width) << "  ";
    if (!comparison)
      os << "skipped: it launches no kernel\n";
    else if (!wasCompared(*comparison))
      os << getStatus(*comparison) << '\n';
    else
      os << llvm::formatv(
          "{0,-11}{1,10}{2,12}{3,12}{4,10:e1}{5,11:e1}{6}\n",
          getStatus(*comparison), comparison->launches, comparison->elements,
          comparison->mismatches, comparison->error, comparison->tolerance,
          comparison->hasPositiveInputs ? "  (positive inputs)" : "");
  }
}

static LogicalResult check() {
  llvm::Expected<exec::Inputs> inputs = parseInputs();
  if (failed(report(inputs.takeError())))
    return failure();
  if (subgroupSize == 0)
    return report(makeError("--subgroup-size must be positive"));
  exec::Options options;
  options.maxSteps = maxSteps;
  options.subgroupSize = subgroupSize;

  Session session;
  OwningOpRef<ModuleOp> original = session.load(input);
  if (!original)
    return failure();
  for (StringRef name : {StringRef(functionName), StringRef(referenceName)})
    if (!name.empty() &&
        failed(report(lookupFunction(*original, name).takeError())))
      return failure();
  OwningOpRef<ModuleOp> tiled = original->clone();
  if ((referenceName.empty() && failed(tile(*tiled))) ||
      failed(exec::bufferize(*original)) || failed(exec::bufferize(*tiled)))
    return failure();

  SmallVector<Result> results;
  bool hasChecked = false;
  bool hasFailed = false;
  for (auto untiled : original->getOps<func::FuncOp>()) {
    StringRef name = untiled.getName();
    if (functionName.empty() ? !untiled.isPublic() || name == referenceName
                             : name != functionName)
      continue;
    Result &result = results.emplace_back(Result{name});
    auto function = tiled->lookupSymbol<func::FuncOp>(name);
    if (referenceName.empty() && !launchesKernel(function))
      continue;

    result.comparison = exec::compareFunctions(
        function,
        referenceName.empty()
            ? untiled
            : original->lookupSymbol<func::FuncOp>(referenceName),
        *inputs, options);
    hasChecked = true;
    const std::optional<Problem> &problem = result.comparison->problem;
    if (!problem)
      continue;
    hasFailed = true;
    problem->emit();
    if (problem->kind == Problem::Kind::TooLarge)
      llvm::WithColor::note(llvm::errs(), "tilecast")
          << "check a smaller problem with the same tilecast.config, or raise "
             "--max-steps\n";
  }

  if (format == Format::Json)
    llvm::for_each(results, printJson);
  else
    printTable(results);
  if (!hasChecked)
    return report(
        makeError("nothing was checked: no function launches a kernel"));
  return failure(hasFailed);
}
