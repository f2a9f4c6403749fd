//===- AnalysisSpeed.cpp - The analysis beside canonicalize and CSE -------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Times the analysis on the kernels of some files, beside `canonicalize,cse` on
// the same kernels. Then repeats the body of the largest one, to show how time
// and memory grow.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Cost/Summary.h"
#include "tilecast/Transforms/CostPasses.h"
#include "tilecast/Transforms/Registration.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <cmath>
#include <ctime>

using namespace mlir;
using namespace tilecast;

static llvm::cl::list<std::string> inputs(llvm::cl::Positional,
                                          llvm::cl::OneOrMore,
                                          llvm::cl::desc("<MLIR files>"));

/// The least processor time of `work` on fresh copies of `module`, in ms.
static double measure(ModuleOp module, function_ref<void(ModuleOp)> work) {
  constexpr int repeats = 5;
  double best = HUGE_VAL;
  for (int i = 0; i < repeats; ++i) {
    OwningOpRef<ModuleOp> copy = module.clone();
    std::clock_t start = std::clock();
    work(*copy);
    best = std::min(best, 1e3 * static_cast<double>(std::clock() - start) /
                              CLOCKS_PER_SEC);
  }
  return best;
}

static std::vector<cost::Kernel> analyze(ModuleOp module) {
  std::vector<cost::Kernel> trees;
  for (const KernelRef &kernel : findKernels(module)) {
    trees.push_back(computeKernelCost(kernel).value_or(KernelCost()).tree);
    cost::summarize(trees.back());
  }
  return trees;
}

namespace {
struct Times {
  double peer = 0;
  double analysis = 0;
  double annotation = 0;
  double prediction = 0;
};

class Stopwatch {
public:
  explicit Stopwatch(MLIRContext &context)
      : peer(&context), annotation(&context), prediction(&context) {
    peer.enableVerifier(false);
    peer.addPass(createCanonicalizerPass());
    peer.addPass(createCSEPass());
    annotation.enableVerifier(false);
    AnnotateCostPassOptions options;
    options.predict = false;
    annotation.addPass(createAnnotateCostPass(options));
    prediction.enableVerifier(false);
    prediction.addPass(createAnnotateCostPass());
  }

  Times time(ModuleOp module) {
    return {
        measure(module, [&](ModuleOp copy) { (void)peer.run(copy); }),
        measure(module, [&](ModuleOp copy) { analyze(copy); }),
        measure(module, [&](ModuleOp copy) { (void)annotation.run(copy); }),
        measure(module, [&](ModuleOp copy) { (void)prediction.run(copy); })};
  }

private:
  PassManager peer;
  PassManager annotation;
  PassManager prediction;
};
} // namespace

static size_t countOps(Operation *root) {
  size_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

/// A module that holds only `kernel`, with its body `times` over.
static OwningOpRef<ModuleOp> repeatBody(gpu::GPUFuncOp kernel, int times) {
  OpBuilder builder(kernel.getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(kernel.getLoc());
  builder.setInsertionPointToStart(module->getBody());
  auto holder = cast<gpu::GPUModuleOp>(builder.clone(*kernel->getParentOp()));
  for (auto other : llvm::make_early_inc_range(holder.getOps<gpu::GPUFuncOp>()))
    if (other.getName() != kernel.getName())
      other.erase();
  Block &body = (*holder.getOps<gpu::GPUFuncOp>().begin()).front();
  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  builder.setInsertionPoint(body.getTerminator());
  for (int i = 1; i < times; ++i) {
    IRMapping mapping;
    for (Operation *op : ops)
      builder.clone(*op, mapping);
  }
  return module;
}

static void printRatios(StringRef name, double Times::*field,
                        ArrayRef<std::pair<StringRef, Times>> files) {
  double total = 0;
  double peerTotal = 0;
  double logSum = 0;
  std::pair<double, StringRef> worst;
  for (const auto &[file, times] : files) {
    total += times.*field;
    peerTotal += times.peer;
    logSum += std::log(times.*field / times.peer);
    worst = std::max(worst, {times.*field / times.peer, file});
  }
  llvm::outs() << llvm::formatv(
      "| {0} | {1:f1} | {2:f1} | {3:f2} | {4:f2} | {5:f2} ({6}) |\n", name,
      total, peerTotal, total / peerTotal,
      std::exp(logSum / static_cast<double>(files.size())), worst.first,
      llvm::sys::path::filename(worst.second));
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::cl::ParseCommandLineOptions(argc, argv);
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerTilecast(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  Stopwatch stopwatch(context);

  std::vector<OwningOpRef<ModuleOp>> modules;
  SmallVector<std::pair<StringRef, Times>> files;
  gpu::GPUFuncOp largest;
  for (const std::string &file : inputs) {
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(file, &context);
    if (!module)
      return 1;
    files.emplace_back(file, stopwatch.time(*module));
    module->walk([&](gpu::GPUFuncOp kernel) {
      if (kernel.getBody().hasOneBlock() &&
          (!largest || countOps(kernel) > countOps(largest)))
        largest = kernel;
    });
    modules.push_back(std::move(module));
  }
  llvm::outs()
      << files.size() << " files\n\n"
      << "| | ms | `canonicalize,cse`, ms | ratio | geomean of files | "
         "worst file |\n|---|---|---|---|---|---|\n";
  printRatios("analysis", &Times::analysis, files);
  printRatios("with attributes", &Times::annotation, files);
  printRatios("with predicted times", &Times::prediction, files);
  if (!largest)
    return 0;

  llvm::outs()
      << "\n| ops | analysis, ms | `canonicalize,cse`, ms | us an op | "
         "tree, bytes an op |\n|---|---|---|---|---|\n";
  for (int times : {1, 3, 10, 100}) {
    OwningOpRef<ModuleOp> module = repeatBody(largest, times);
    auto ops = static_cast<double>(countOps(*module));
    Times measured = stopwatch.time(*module);
    std::vector<cost::Kernel> trees = analyze(*module);
    size_t held = llvm::sys::Process::GetMallocUsage();
    trees.clear();
    held -= llvm::sys::Process::GetMallocUsage();
    llvm::outs() << llvm::formatv(
        "| {0:f0} | {1:f2} | {2:f2} | {3:f2} | {4:f0} |\n", ops,
        measured.analysis, measured.peer, 1e3 * measured.analysis / ops,
        static_cast<double>(held) / ops);
  }
  return 0;
}
