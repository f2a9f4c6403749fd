//===- Placement.cpp - Putting buffers where kernels reach them -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BufferFlow.h"
#include "HostOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "tilecast/Lowering/Lowering.h"

using namespace mlir;
using namespace tilecast;

static SmallVector<Value> collectHostBuffers(ModuleOp module) {
  SmallVector<Value> buffers;
  for (Operation *op : collectHostOps<Operation *>(module))
    if (isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op))
      buffers.push_back(op->getResult(0));
  return buffers;
}

static Value createGpuAlloc(OpBuilder &builder, Location location,
                            MemRefType type, ValueRange sizes,
                            ValueRange symbols, bool isHostShared) {
  Value buffer =
      gpu::AllocOp::create(builder, location, withoutMemorySpace(type),
                           /*asyncToken=*/Type(), ValueRange(), sizes, symbols,
                           isHostShared)
          .getMemref();
  return builder.createOrFold<memref::MemorySpaceCastOp>(location, type,
                                                         buffer);
}

//===----------------------------------------------------------------------===//
// Globals and the stack
//===----------------------------------------------------------------------===//

/// Gives `buffer` the initial value of `global`.
static void initialize(ImplicitLocOpBuilder &builder, memref::GlobalOp global,
                       Value buffer) {
  MemRefType type = global.getType();
  auto splat =
      dyn_cast_if_present<SplatElementsAttr>(global.getInitialValueAttr());
  if (!splat || !type.getElementType().isSignlessIntOrIndexOrFloat()) {
    if (!global.isUninitialized())
      memref::CopyOp::create(
          builder, memref::GetGlobalOp::create(builder, type, global.getName()),
          buffer);
    return;
  }
  // A loop spares the binary the splat's bytes.
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value value =
      arith::ConstantOp::create(builder, splat.getSplatValue<TypedAttr>());
  scf::buildLoopNest(
      builder, builder.getLoc(), SmallVector<Value>(type.getRank(), index(0)),
      llvm::map_to_vector(type.getShape(), index),
      SmallVector<Value>(type.getRank(), index(1)),
      [&](OpBuilder &inner, Location location, ValueRange indices) {
        memref::StoreOp::create(inner, location, value, buffer, indices);
      });
}

/// Adds a function that returns a copy of `global` in managed memory, which it
/// makes on its first call.
static func::FuncOp createGetter(memref::GlobalOp global,
                                 SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(global.getLoc(), global);
  MemRefType type = global.getType();
  auto createVariable = [&](StringRef suffix, MemRefType holder,
                            Attribute initial) {
    auto variable = memref::GlobalOp::create(
        builder, (global.getName() + suffix).str(),
        builder.getStringAttr("private"), holder, initial, /*constant=*/false,
        /*alignment=*/nullptr);
    symbols.insert(variable);
    return variable;
  };
  Type flagType = builder.getI1Type();
  memref::GlobalOp copy =
      createVariable("_copy", MemRefType::get({}, type), builder.getUnitAttr());
  memref::GlobalOp missing = createVariable(
      "_missing", MemRefType::get({}, flagType),
      DenseElementsAttr::get(RankedTensorType::get({}, flagType), true));
  auto getter = func::FuncOp::create(builder, ("get_" + global.getName()).str(),
                                     builder.getFunctionType({}, type));
  getter.setPrivate();
  symbols.insert(getter);

  builder.setInsertionPointToStart(getter.addEntryBlock());
  auto get = [&](memref::GlobalOp variable) -> Value {
    return memref::GetGlobalOp::create(builder, variable.getType(),
                                       variable.getName());
  };
  Value slot = get(copy), flag = get(missing);
  auto first = scf::IfOp::create(builder, memref::LoadOp::create(builder, flag),
                                 /*withElseRegion=*/false);
  func::ReturnOp::create(builder,
                         memref::LoadOp::create(builder, slot).getResult());
  builder.setInsertionPointToStart(first.thenBlock());
  Value buffer = createGpuAlloc(builder, builder.getLoc(), type, {}, {},
                                /*isHostShared=*/true);
  initialize(builder, global, buffer);
  memref::StoreOp::create(builder, buffer, slot);
  memref::StoreOp::create(
      builder, arith::ConstantOp::create(builder, builder.getBoolAttr(false)),
      flag);
  return getter;
}

/// Makes every use of `globals` one of their copies.
static void moveGlobals(ModuleOp module, ArrayRef<memref::GlobalOp> globals) {
  SmallVector<memref::GetGlobalOp> uses =
      collectHostOps<memref::GetGlobalOp>(module);
  SymbolTable symbols(module);
  llvm::StringMap<func::FuncOp> getters;
  for (memref::GlobalOp global : globals)
    getters[global.getName()] = createGetter(global, symbols);
  IRRewriter rewriter(module.getContext());
  for (memref::GetGlobalOp use : uses) {
    rewriter.setInsertionPoint(use);
    if (func::FuncOp getter = getters.lookup(use.getName()))
      rewriter.replaceOpWithNewOp<func::CallOp>(use, getter);
  }
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  for (memref::GlobalOp global : globals)
    if (global.isPrivate() && users.useEmpty(global))
      global.erase();
}

/// Replaces the globals and stack buffers that reach a kernel. Fails, with the
/// IR unchanged, if a kernel's buffer cannot be moved.
static LogicalResult leaveHostOnlyMemory(ModuleOp module) {
  BufferFlow flow(module);
  SymbolTable symbols(module);
  SetVector<memref::GlobalOp> globals;
  SmallVector<memref::AllocaOp> stack;
  for (Value buffer : collectHostBuffers(module)) {
    if (!flow.findUses(buffer).reachesKernel)
      continue;
    if (!isHostMemorySpace(cast<MemRefType>(buffer.getType())))
      return emitError(buffer.getLoc(),
                       "a kernel uses this buffer, so it must be in the "
                       "default or the global memory space");
    if (auto alloca = buffer.getDefiningOp<memref::AllocaOp>())
      stack.push_back(alloca);
    auto get = buffer.getDefiningOp<memref::GetGlobalOp>();
    if (!get)
      continue;
    auto global = symbols.lookup<memref::GlobalOp>(get.getName());
    if (global.isExternal() && !global.getConstant())
      return emitError(buffer.getLoc(),
                       "a kernel uses this variable, which is defined "
                       "elsewhere; pass it as an argument");
    globals.insert(global);
  }

  IRRewriter rewriter(module.getContext());
  for (memref::AllocaOp alloca : stack) {
    rewriter.setInsertionPoint(alloca);
    rewriter.replaceOpWithNewOp<memref::AllocOp>(alloca, alloca.getType(),
                                                 alloca.getDynamicSizes(),
                                                 alloca.getSymbolOperands());
  }
  moveGlobals(module, globals.getArrayRef());
  return success();
}

//===----------------------------------------------------------------------===//
// The heap
//===----------------------------------------------------------------------===//

/// Frees each new buffer after its last use, unless it leaves its block. Of the
/// buffers that a loop carries, each iteration frees the one before.
static void freeTemporaries(ModuleOp module) {
  struct Temporary {
    Value buffer;
    Operation *lastUse;
    /// If set, the buffer is the loop's initial one where these are equal, or
    /// in the wrong order.
    Value lower, upper;
  };
  BufferFlow flow(module);
  SmallVector<Temporary> temporaries;
  auto add = [&](Value buffer, Value lower = {}, Value upper = {}) {
    if (Operation *last = flow.findLastUse(buffer);
        last && isHostMemorySpace(cast<MemRefType>(buffer.getType())))
      temporaries.push_back({buffer, last, lower, upper});
  };
  for (Operation *op : collectHostOps<Operation *>(module)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    for (OpResult result : op->getResults()) {
      if (flow.isFresh(result))
        add(result);
      if (!loop || loop.getUnsignedCmp() || !isa<MemRefType>(result.getType()))
        continue;
      Value carried = loop.getRegionIterArg(result.getResultNumber());
      OpOperand &next =
          *loop.getTiedLoopYieldedValue(cast<BlockArgument>(carried));
      if (!flow.isHandedOver(next) || !flow.findLastUse(carried))
        continue;
      add(carried, loop.getLowerBound(), loop.getInductionVar());
      add(result, loop.getLowerBound(), loop.getUpperBound());
    }
  }

  for (auto [buffer, lastUse, lower, upper] : temporaries) {
    ImplicitLocOpBuilder builder(buffer.getLoc(), lastUse->getNextNode());
    if (lower) {
      Value isOwn = arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                          lower, upper);
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, isOwn, /*withElseRegion=*/false)
              .thenBlock());
    }
    memref::DeallocOp::create(builder, buffer);
  }
}

static void allocateOnGpu(ModuleOp module) {
  BufferFlow flow(module);
  IRRewriter rewriter(module.getContext());
  for (auto alloc : collectHostOps<memref::AllocOp>(module)) {
    if (!isHostMemorySpace(alloc.getType()))
      continue;
    BufferUses uses = flow.findUses(alloc);
    rewriter.setInsertionPoint(alloc);
    rewriter.replaceOp(alloc,
                       createGpuAlloc(rewriter, alloc.getLoc(), alloc.getType(),
                                      alloc.getDynamicSizes(),
                                      alloc.getSymbolOperands(),
                                      /*isHostShared=*/uses.reachesHost));
  }
  for (auto dealloc : collectHostOps<memref::DeallocOp>(module)) {
    Value buffer = dealloc.getMemref();
    auto type = cast<BaseMemRefType>(buffer.getType());
    if (!isHostMemorySpace(type))
      continue;
    rewriter.setInsertionPoint(dealloc);
    // Only the pointer counts, and only such a type's can be freed.
    auto plain = MemRefType::get({}, type.getElementType());
    if (!type.hasRank() || type.getMemorySpace() ||
        !cast<MemRefType>(type).getLayout().isIdentity())
      buffer = rewriter.createOrFold<memref::MemorySpaceCastOp>(
          dealloc.getLoc(), plain,
          memref::ReinterpretCastOp::create(
              rewriter, dealloc.getLoc(),
              MemRefType(MemRefType::Builder(plain).setMemorySpace(
                  type.getMemorySpace())),
              buffer, /*offset=*/0, ArrayRef<int64_t>(), ArrayRef<int64_t>()));
    rewriter.replaceOpWithNewOp<gpu::DeallocOp>(dealloc, /*asyncToken=*/Type(),
                                                ValueRange(), buffer);
  }
}

/// Whether a kernel may be given memory that only the host reaches.
static bool needsPlacement(ModuleOp module) {
  BufferFlow flow(module);
  return collectHostOps<gpu::HostRegisterOp>(module).empty() &&
         llvm::any_of(collectHostBuffers(module), [&](Value buffer) {
           return flow.findUses(buffer).reachesKernel;
         });
}

namespace {
struct PlaceBuffersPass
    : PassWrapper<PlaceBuffersPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlaceBuffersPass)

  explicit PlaceBuffersPass(bool onlyIfNeeded) : onlyIfNeeded(onlyIfNeeded) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (collectHostOps<gpu::LaunchFuncOp>(module).empty() ||
        (onlyIfNeeded && !needsPlacement(module)))
      return;
    if (failed(leaveHostOnlyMemory(module)))
      return signalPassFailure();
    freeTemporaries(module);
    allocateOnGpu(module);
  }

  bool onlyIfNeeded;
};
} // namespace

std::unique_ptr<Pass> tilecast::createPlaceBuffersPass(bool onlyIfNeeded) {
  return std::make_unique<PlaceBuffersPass>(onlyIfNeeded);
}
