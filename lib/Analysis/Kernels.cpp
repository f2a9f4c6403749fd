//===- Kernels.cpp - Finding kernels and their launches -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Facts.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tilecast/Support/Error.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::analysis;

static bool isKernelFunction(Operation *op) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function || function.isExternal())
    return false;
  if (auto lowered = dyn_cast<LLVM::LLVMFuncOp>(op))
    if (llvm::is_contained({LLVM::CConv::PTX_Kernel, LLVM::CConv::AMDGPU_KERNEL,
                            LLVM::CConv::SPIR_KERNEL},
                           lowered.getCConv()))
      return true;
  return isa<gpu::GPUFuncOp>(op) || op->hasAttr("gpu.kernel") ||
         op->hasAttr("nvvm.kernel") || op->hasAttr("rocdl.kernel");
}

static StringRef getSymbolName(Operation *op) {
  auto name =
      op ? op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName())
         : nullptr;
  return name ? name.getValue() : "";
}

static std::string getQualifiedName(Operation *function) {
  return (getSymbolName(function->getParentOp()) +
          "::" + getSymbolName(function))
      .str();
}

/// The name that outlining would like to give the kernel's module.
static std::string getOutlinedName(gpu::LaunchOp launch) {
  if (std::optional<StringRef> name = launch.getModule())
    return name->str();
  if (std::optional<StringRef> name = launch.getFunction())
    return name->str();
  return (getSymbolName(launch->getParentOfType<SymbolOpInterface>()) +
          "_kernel")
      .str();
}

SmallVector<KernelRef> tilecast::findKernels(Operation *root) {
  SmallVector<KernelRef> kernels;
  llvm::StringMap<unsigned> uses;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumRegions() == 0 ||
        (!isa<gpu::LaunchOp>(op) && !isKernelFunction(op)))
      return WalkResult::advance();
    kernels.push_back({op, ""});
    ++uses[getSymbolName(op)];
    return WalkResult::skip();
  });

  // Launches choose first, because they must agree with outlining, which avoids
  // every symbol of the module.
  llvm::StringSet<> taken;
  llvm::StringMap<unsigned> numRenamed;
  SymbolTableCollection symbolTables;
  for (bool isLaunchTurn : {true, false}) {
    for (KernelRef &kernel : kernels) {
      auto launch = dyn_cast<gpu::LaunchOp>(kernel.op);
      if (static_cast<bool>(launch) != isLaunchTurn)
        continue;
      std::string wanted = getSymbolName(kernel.op).str();
      if (launch)
        wanted = getOutlinedName(launch);
      else if (uses[wanted] > 1 || taken.contains(wanted))
        wanted = getQualifiedName(kernel.op);
      kernel.name = wanted;
      auto isSymbol = [&] {
        return launch && !launch.getModule() &&
               symbolTables.lookupNearestSymbolFrom(
                   launch, StringAttr::get(root->getContext(), kernel.name));
      };
      while (isSymbol() || !taken.insert(kernel.name).second)
        kernel.name = wanted + "_" + std::to_string(numRenamed[wanted]++);
    }
  }
  return kernels;
}

llvm::Expected<KernelRef> tilecast::lookupKernel(ArrayRef<KernelRef> kernels,
                                                 StringRef name) {
  for (const KernelRef &kernel : kernels)
    if (kernel.name == name)
      return kernel;
  for (const KernelRef &kernel : kernels)
    if (getQualifiedName(kernel.op) == name)
      return kernel;
  if (kernels.empty())
    return makeError("no kernel '{0}'; the input has no kernels", name);
  constexpr size_t maxListed = 20;
  auto names = llvm::map_range(kernels.take_front(maxListed),
                               [](const KernelRef &k) { return k.name; });
  return makeError("no kernel '{0}'; the input has: {1}{2}", name,
                   llvm::join(llvm::to_vector(names), ", "),
                   kernels.size() > maxListed ? ", ..." : "");
}

namespace {
/// Folds the host's arithmetic before one launch.
class SiteReader {
public:
  explicit SiteReader(Operation *site) : site(site), facts(tree, site) {}

  std::optional<int64_t> readInteger(Value value) {
    tree.beginOp(site);
    return (value.getType().isInteger(1) ? facts.getUnsigned(value)
                                         : facts.getSigned(value))
        .getInt64();
  }

  cost::Argument readArgument(Value value) {
    if (getIntegerBits(value.getType())) {
      if (std::optional<int64_t> constant = readInteger(value))
        return Rational(*constant);
      return {};
    }
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type)
      return {};
    tree.beginOp(site);
    std::shared_ptr<const View> view = facts.getView(value);
    cost::BufferArgument buffer;
    for (const Expr &size : view->sizes)
      buffer.shape.push_back(size.getInt64());
    if (!type.getLayout().isIdentity()) {
      buffer.strides.resize(type.getRank());
      for (auto [known, stride] : llvm::zip(buffer.strides, view->strides))
        known = stride.getInt64();
      buffer.offset.reset();
    }
    return buffer;
  }

  template <typename LaunchOp>
  cost::Launch readSizes(LaunchOp op) {
    auto read = [&](gpu::KernelDim3 sizes) {
      return std::array{readInteger(sizes.x), readInteger(sizes.y),
                        readInteger(sizes.z)};
    };
    cost::Launch launch;
    launch.grid = read(op.getGridSizeOperandValues());
    launch.block = read(op.getBlockSizeOperandValues());
    Value bytes = op.getDynamicSharedMemorySize();
    launch.dynamicSharedBytes = bytes ? readInteger(bytes) : 0;
    return launch;
  }

private:
  Operation *site;
  TreeBuilder tree;
  Facts facts;
};
} // namespace

SmallVector<LaunchSite, 0>
tilecast::findLaunchSites(Operation *root, ArrayRef<KernelRef> kernels) {
  DenseMap<Operation *, const KernelRef *> byOp;
  for (const KernelRef &kernel : kernels)
    byOp[kernel.op] = &kernel;
  SymbolTableCollection symbolTables;
  SmallVector<LaunchSite, 0> sites;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto call = dyn_cast<gpu::LaunchFuncOp>(op);
    Operation *target =
        call ? symbolTables.lookupNearestSymbolFrom(op, call.getKernel()) : op;
    const KernelRef *kernel = byOp.lookup(target);
    if (!kernel)
      return WalkResult::advance();
    if (!call && !isa<gpu::LaunchOp>(op))
      return WalkResult::skip();

    SiteReader reader(op);
    cost::Launch launch = call ? reader.readSizes(call)
                               : reader.readSizes(cast<gpu::LaunchOp>(op));
    launch.kernel = kernel->name;
    // After lowering, a memref is one operand here and several in the kernel.
    if (call && call.getNumKernelOperands() ==
                    cast<FunctionOpInterface>(target).getNumArguments())
      for (Value operand : call.getKernelOperands())
        launch.arguments.push_back(reader.readArgument(operand));
    sites.push_back({op, *kernel, std::move(launch)});
    return WalkResult::skip();
  });
  return sites;
}
