//===- KernelCost.cpp - From kernel IR to a cost tree ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Analysis/KernelCost.h"

#include "Walker.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::analysis;
using cost::MemorySpace;
using Source = cost::Parameter::Source;

/// A symbol for a launch size. Its range is far wider than any target's, so
/// that too large a launch is the target's to refuse.
static Expr makeSize(TreeBuilder &tree, Source source, unsigned axis) {
  bool isGrid = source == Source::Grid;
  std::string name =
      (isGrid ? "grid_dim." : "block_dim.") + std::string(1, "xyz"[axis]);
  sym::Range range{1, int64_t{1} << (isGrid ? 40 : 20)};
  return tree.addParameter(
      {sym::getSymbol(name, SymbolKind::Parameter, range), source, 0, axis});
}

static void setSizes(TreeBuilder &tree, Operation *function, Source source,
                     ArrayRef<StringRef> attributeNames,
                     std::array<Expr, 3> &sizes) {
  ArrayRef<int32_t> known;
  for (StringRef name : attributeNames)
    if (auto values = function->getAttrOfType<DenseI32ArrayAttr>(name))
      known = values;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (known.empty() || (axis < known.size() && known[axis] < 1))
      sizes[axis] = makeSize(tree, source, axis);
    else
      sizes[axis] = axis < known.size() ? known[axis] : 1;
  }
}

static void allocateAttributions(Facts &facts, ValueRange workgroup,
                                 ValueRange perThread) {
  for (auto [i, buffer] : llvm::enumerate(workgroup))
    facts.allocate(buffer, "workgroup" + std::to_string(i),
                   MemorySpace::Shared);
  for (auto [i, buffer] : llvm::enumerate(perThread))
    facts.allocate(buffer, "private" + std::to_string(i), MemorySpace::Private);
}

static void enterFunction(TreeBuilder &tree, Facts &facts,
                          FunctionOpInterface function) {
  cost::Kernel &kernel = tree.getKernel();
  facts.bindArguments(
      function.getArguments().take_front(function.getNumArguments()));
  setSizes(tree, function, Source::Grid,
           {"gpu.known_grid_size", "known_grid_size"}, kernel.grid);
  setSizes(tree, function, Source::Block,
           {"nvvm.reqntid", "rocdl.reqd_work_group_size",
            "gpu.known_block_size", "known_block_size"},
           kernel.block);
  if (auto gpuFunction = dyn_cast<gpu::GPUFuncOp>(*function))
    allocateAttributions(facts, gpuFunction.getWorkgroupAttributions(),
                         gpuFunction.getPrivateAttributions());
}

static void enterLaunch(TreeBuilder &tree, Facts &facts, gpu::LaunchOp launch) {
  cost::Kernel &kernel = tree.getKernel();
  if (auto host = launch->getParentOfType<FunctionOpInterface>())
    facts.bindArguments(host.getArguments());
  for (unsigned i = 0; i < gpu::LaunchOp::kNumConfigOperands; ++i) {
    bool isGrid = i < 3;
    unsigned axis = i % 3;
    Expr size = facts.getSigned(
        launch.getOperand(launch.getAsyncDependencies().size() + i));
    // A launch's JSON can give a size, but not what the host computed it from.
    bool isFromHost =
        llvm::any_of(kernel.parameters, [&](const cost::Parameter &parameter) {
          return parameter.source == Source::Host &&
                 size.dependsOn(parameter.symbol);
        });
    if (isFromHost || hasData(size))
      size = makeSize(tree, isGrid ? Source::Grid : Source::Block, axis);
    (isGrid ? kernel.grid : kernel.block)[axis] =
        size.isConstant() ? sym::max(size, 0) : tree.assumePositive(size);
  }
  tree.commitPremises();
  if (Value bytes = launch.getDynamicSharedMemorySize())
    kernel.dynamicSharedBytes = facts.getSigned(bytes);

  // The body's arguments are the block ids, the thread ids, the grid's sizes
  // and the block's.
  Block &body = launch.getBody().front();
  for (unsigned axis = 0; axis < 3; ++axis)
    for (auto [i, value] : llvm::enumerate(
             std::array{kernel.getBlockId(axis), kernel.getThreadId(axis),
                        kernel.grid[axis], kernel.block[axis]}))
      facts.setInteger(body.getArgument((3 * i) + axis), value,
                       Reading::Signed);
  allocateAttributions(facts, launch.getWorkgroupAttributions(),
                       launch.getPrivateAttributions());
}

FailureOr<KernelCost> tilecast::computeKernelCost(const KernelRef &kernel) {
  // A load is taken for a parameter before the kernel's later stores are seen.
  // If one of those goes to the same argument, the walk starts again.
  DenseSet<unsigned> written;
  while (true) {
    TreeBuilder tree;
    Facts facts(tree, kernel.op);
    facts.writtenArguments = written;
    tree.getKernel().name = kernel.name;
    tree.beginOp(kernel.op);
    if (auto launch = dyn_cast<gpu::LaunchOp>(kernel.op))
      enterLaunch(tree, facts, launch);
    else
      enterFunction(tree, facts, cast<FunctionOpInterface>(kernel.op));
    Walker(tree, facts).walkRegion(kernel.op->getRegion(0));
    if (tree.hasFailed())
      return failure();
    written = facts.writtenArguments;
    if (llvm::none_of(facts.loadedArguments, [&](unsigned argument) {
          return written.contains(argument);
        }))
      return tree.finish();
  }
}
