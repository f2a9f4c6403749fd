//===- Kernels.cpp - Compiling many kernels at once -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

#include "mlir/Pass/PassManager.h"
#include "tilecast/Lowering/Lowering.h"
#include "tilecast/Packaging/Packaging.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tilecast;

SmallVector<gpu::GPUFuncOp> tilecast::getKernels(ModuleOp module) {
  SmallVector<gpu::GPUFuncOp> kernels;
  module.walk<WalkOrder::PreOrder>([&](gpu::GPUFuncOp function) {
    if (function.isKernel())
      kernels.push_back(function);
    return WalkResult::skip();
  });
  return kernels;
}

/// Outlining gives all the kernels of a function one name.
static void nameKernelsApart(ModuleOp module) {
  SmallVector<gpu::GPUFuncOp> kernels = getKernels(module);
  llvm::StringSet<> taken, seen;
  for (gpu::GPUFuncOp kernel : kernels)
    taken.insert(kernel.getName());
  DenseMap<Attribute, SymbolRefAttr> renamed;
  for (gpu::GPUFuncOp kernel : kernels) {
    if (seen.insert(kernel.getName()).second)
      continue;
    auto getReference = [&] {
      return SymbolRefAttr::get(
          SymbolTable::getSymbolName(kernel->getParentOp()),
          FlatSymbolRefAttr::get(kernel));
    };
    SymbolRefAttr old = getReference();
    unsigned counter = 0;
    kernel.setName(SymbolTable::generateSymbolName<64>(
        kernel.getName(),
        [&](StringRef name) { return !taken.insert(name).second; }, counter));
    renamed[old] = getReference();
  }
  module.walk([&](gpu::LaunchFuncOp launch) {
    if (SymbolRefAttr name = renamed.lookup(launch.getKernel()))
      launch.setKernelAttr(name);
  });
}

LogicalResult tilecast::outlineKernels(ModuleOp module,
                                       std::unique_ptr<Pass> tileLeftovers) {
  // Outlining first keeps the canonicalizer out of the tiled kernels.
  PassManager pm(module.getContext());
  pm.enableVerifier(false);
  buildOutliningPipeline(pm);
  pm.addPass(createBufferizePass());
  if (tileLeftovers)
    pm.addPass(std::move(tileLeftovers));
  pm.addPass(createNaiveKernelsPass(/*accumulateInF64=*/false));
  buildOutliningPipeline(pm);
  if (failed(pm.run(module)))
    return failure();
  nameKernelsApart(module);
  return success();
}

/// Appends to `batch` a module that holds one empty copy of `like`.
static gpu::GPUModuleOp addUnit(ModuleOp batch, Operation *like) {
  auto builder = OpBuilder::atBlockEnd(batch.getBody());
  builder.setInsertionPointToStart(
      ModuleOp::create(builder, like->getLoc()).getBody());
  auto unit = cast<gpu::GPUModuleOp>(builder.cloneWithoutRegions(*like));
  unit.getBodyRegion().emplaceBlock();
  return unit;
}

/// Lowers each unit of `batch`, in parallel, and returns its PTX.
static FailureOr<SmallVector<std::string>> compileUnits(ModuleOp batch,
                                                        StringRef chip) {
  PassManager pm(batch.getContext());
  // The pipeline verifies each unit once, before it goes to LLVM.
  pm.enableVerifier(false);
  buildBinaryPipeline(pm.nest<ModuleOp>(), {Vendor::Nvidia, chip.str()});
  if (failed(pm.run(batch)))
    return failure();
  SmallVector<std::string> texts;
  batch.walk([&](gpu::BinaryOp binary) {
    auto object = cast<gpu::ObjectAttr>(binary.getObjects()[0]);
    texts.push_back(object.getObject().strref().rtrim('\0').str());
  });
  return texts;
}

/// Copies `kernel` and the symbols that it needs into `unit`.
static void copyKernel(Operation *kernel, SymbolTableCollection &symbols,
                       gpu::GPUModuleOp unit) {
  SymbolTable &table = symbols.getSymbolTable(kernel->getParentOp());
  llvm::SmallSetVector<Operation *, 4> needed;
  needed.insert(kernel);
  for (size_t i = 0; i < needed.size(); ++i)
    if (auto uses = SymbolTable::getSymbolUses(needed[i]))
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *op = table.lookup(use.getSymbolRef().getRootReference()))
          needed.insert(op);
  for (Operation *op : llvm::reverse(needed))
    unit.getBody()->push_back(op->clone());
}

FailureOr<std::string> tilecast::compileToPtx(ModuleOp module, StringRef chip) {
  SmallVector<gpu::GPUFuncOp> kernels = getKernels(module);
  if (kernels.empty())
    return emitError(module.getLoc(), "found no linalg op and no kernel");

  OwningOpRef<ModuleOp> batch = ModuleOp::create(module.getLoc());
  gpu::GPUModuleOp merged = addUnit(*batch, kernels.front()->getParentOp());
  SymbolTable mergedTable(merged);
  llvm::SmallSetVector<Operation *, 4> parents;
  for (gpu::GPUFuncOp kernel : kernels)
    parents.insert(kernel->getParentOp());
  for (Operation *parent : parents) {
    OwningOpRef<gpu::GPUModuleOp> copy =
        cast<gpu::GPUModuleOp>(parent->clone());
    SymbolTable table(*copy);
    for (auto symbol :
         llvm::make_early_inc_range(copy->getOps<SymbolOpInterface>())) {
      if (!mergedTable.lookup(symbol.getName()))
        continue;
      if (symbol.isDeclaration())
        table.erase(symbol);
      else if (failed(table.renameToUnique(symbol, {&mergedTable})))
        return symbol->emitError("two GPU modules define this symbol");
    }
    for (Operation &op : llvm::make_early_inc_range(*copy->getBody())) {
      op.moveBefore(merged.getBody(), merged.getBody()->end());
      if (isa<SymbolOpInterface>(op))
        mergedTable.insert(&op);
    }
  }
  FailureOr<SmallVector<std::string>> texts = compileUnits(*batch, chip);
  if (failed(texts))
    return failure();
  return std::move(texts->front());
}

std::string KernelSet::add(gpu::GPUFuncOp kernel) {
  return provisionalKeys
      .try_emplace(kernel, std::to_string(provisionalKeys.size()))
      .first->second;
}

LogicalResult KernelSet::compileInto(bundle::Bundle &bundle, StringRef chip) {
  // Batches bound the memory that the copies take.
  constexpr size_t batchSize = 256;
  SymbolTableCollection symbols;
  llvm::StringMap<std::string> keys;
  for (auto rest = provisionalKeys.getArrayRef(); !rest.empty();) {
    auto kernels = rest.take_front(batchSize);
    rest = rest.drop_front(kernels.size());
    OwningOpRef<ModuleOp> batch = ModuleOp::create(kernels[0].first->getLoc());
    for (Operation *kernel : llvm::make_first_range(kernels))
      copyKernel(kernel, symbols, addUnit(*batch, kernel->getParentOp()));
    FailureOr<SmallVector<std::string>> texts = compileUnits(*batch, chip);
    if (failed(texts))
      return failure();
    for (auto [kernel, ptx] : llvm::zip_equal(kernels, *texts))
      keys[kernel.second] = bundle.addModule(std::move(ptx));
  }

  auto resolve = [&](bundle::Program &program) {
    for (bundle::Launch &launch : program.launches)
      launch.module = keys.lookup(launch.module);
  };
  for (bundle::Case &entry : bundle.cases) {
    resolve(entry.program);
    if (entry.reference)
      resolve(entry.reference->program);
  }
  return success();
}
