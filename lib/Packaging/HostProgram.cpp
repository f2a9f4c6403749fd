//===- HostProgram.cpp - What a host function does, as data ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostProgram.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilecast/Support/Error.h"

using namespace mlir;
using namespace tilecast;
namespace json = llvm::json;

namespace {
class Reader {
public:
  Reader(SymbolTableCollection &symbols, KernelSet &kernels)
      : symbols(symbols), kernels(kernels) {}

  llvm::Error readArgument(BlockArgument argument);
  llvm::Error read(Operation *op);

  HostProgram result;

private:
  llvm::Expected<bundle::Buffer *> addBuffer(Value memref);
  llvm::Error readGlobal(memref::GetGlobalOp get);
  llvm::Error readView(ViewLikeOpInterface op);
  llvm::Error readLaunch(gpu::LaunchFuncOp op);
  bool fold(Operation *op);

  SymbolTableCollection &symbols;
  KernelSet &kernels;
  /// The value of every scalar.
  DenseMap<Value, Attribute> scalars;
};
} // namespace

static llvm::Expected<View> getStaticView(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || !memref.hasStaticShape())
    return makeError("a bundle needs static shapes, but this is {0}", type);
  return View::get(memref, memref.getShape());
}

static double toDouble(Attribute scalar) {
  if (auto real = dyn_cast<FloatAttr>(scalar))
    return real.getValueAsDouble();
  APInt value = cast<IntegerAttr>(scalar).getValue();
  return value.roundToDouble(/*isSigned=*/value.getBitWidth() > 1);
}

llvm::Expected<bundle::Buffer *> Reader::addBuffer(Value memref) {
  llvm::Expected<View> view = getStaticView(memref.getType());
  if (!view)
    return view.takeError();
  view->buffer = result.program.buffers.size();
  llvm::Expected<bundle::Buffer> buffer =
      createBuffer(getElementTypeOrSelf(memref), *view, view->buffer);
  if (!buffer)
    return buffer.takeError();
  result.views[memref] = *view;
  return &result.program.buffers.emplace_back(*buffer);
}

llvm::Error Reader::readArgument(BlockArgument argument) {
  Type type = argument.getType();
  if (isa<BaseMemRefType>(type))
    return addBuffer(argument).takeError();
  // Any float will do, but an integer may be a size.
  if (!isa<FloatType>(type))
    return makeError("a bundle cannot choose a value for an argument of type "
                     "{0}; make it a constant",
                     type);
  scalars[argument] =
      FloatAttr::get(type, 0.75 + 0.125 * argument.getArgNumber());
  return llvm::Error::success();
}

llvm::Error Reader::readGlobal(memref::GetGlobalOp get) {
  constexpr int64_t maxValues = 4096;
  auto global =
      symbols.lookupNearestSymbolFrom<memref::GlobalOp>(get, get.getNameAttr());
  auto data = dyn_cast_if_present<DenseIntOrFPElementsAttr>(
      global.getInitialValueAttr());
  if (!data || (!data.isSplat() && data.size() > maxValues))
    return makeError("a bundle holds only constants that are splats or have at "
                     "most {0} elements; make this one an argument",
                     maxValues);
  llvm::Expected<bundle::Buffer *> buffer = addBuffer(get);
  if (!buffer)
    return buffer.takeError();
  if (data.isSplat()) {
    double value = toDouble(data.getSplatValue<Attribute>());
    (*buffer)->fill = bundle::Fill{value, value};
    if (std::abs(value) <= 0x1p53)
      return llvm::Error::success();
  } else {
    std::vector<double> &values = (*buffer)->values;
    llvm::append_range(values,
                       llvm::map_range(data.getValues<Attribute>(), toDouble));
    if (llvm::all_of(values, [](double x) { return std::abs(x) <= 0x1p53; }))
      return llvm::Error::success();
  }
  return makeError("a bundle holds only constants of magnitude at most 2^53");
}

llvm::Error Reader::readView(ViewLikeOpInterface op) {
  View source = result.views.lookup(op.getViewSource());
  if (isa<memref::CastOp, memref::AssumeAlignmentOp>(op)) {
    result.views[op.getViewDest()] = source;
    return llvm::Error::success();
  }
  auto type = dyn_cast<MemRefType>(op.getViewDest().getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || isa<memref::ViewOp>(op) ||
      failed(type.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset) || ShapedType::isDynamicShape(strides))
    return makeError("a bundle needs views with static strides and offsets");
  llvm::Expected<View> view = getStaticView(type);
  if (!view)
    return view.takeError();
  view->buffer = source.buffer;
  result.views[op.getViewDest()] = *view;
  return llvm::Error::success();
}

llvm::Error Reader::readLaunch(gpu::LaunchFuncOp op) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(op, op.getKernel());
  if (!kernel || op.hasClusterSize())
    return makeError("a bundle launches only a 'gpu.func', without clusters");
  auto getSize = [&](Value size) {
    return cast<IntegerAttr>(scalars.lookup(size)).getValue().getSExtValue();
  };
  auto getSizes = [&](gpu::KernelDim3 sizes) -> std::array<int64_t, 3> {
    return {getSize(sizes.x), getSize(sizes.y), getSize(sizes.z)};
  };
  bundle::Launch launch{kernels.add(kernel), kernel.getName().str()};
  launch.grid = getSizes(op.getGridSizeOperandValues());
  launch.block = getSizes(op.getBlockSizeOperandValues());
  if (Value bytes = op.getDynamicSharedMemorySize())
    launch.dynamicSharedBytes = getSize(bytes);

  json::Array arguments;
  for (Value operand : op.getKernelOperands()) {
    if (isa<MemRefType>(operand.getType())) {
      const View &view = result.views.at(operand);
      view.appendParameters(launch.parameters);
      arguments.push_back(view.toJson());
      continue;
    }
    Attribute scalar = scalars.lookup(operand);
    if (!scalar)
      return makeError("a bundle cannot pass {0} to a kernel",
                       operand.getType());
    if (llvm::Error error = getScalarParameter(scalar).moveInto(
            launch.parameters.emplace_back()))
      return error;
    double number = toDouble(scalar);
    arguments.push_back(std::isfinite(number) ? json::Value(number) : nullptr);
  }
  result.launches.push_back(
      json::Object{{"kernel", launch.kernel},
                   {"grid", json::Array(launch.grid)},
                   {"block", json::Array(launch.block)},
                   {"dynamic_shared_bytes", launch.dynamicSharedBytes},
                   {"args", std::move(arguments)}});
  result.program.launches.push_back(std::move(launch));
  return llvm::Error::success();
}

/// Computes an op on scalars, if MLIR can.
bool Reader::fold(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return false;
  SmallVector<Attribute> operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return scalars.lookup(value); });
  // Folding may change the op.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  if (failed(copy.get()->fold(operands, folded)) || folded.empty())
    return false;
  Attribute value = dyn_cast<Attribute>(folded[0]);
  if (!value)
    value = scalars.lookup(cast<Value>(folded[0]));
  if (!isa_and_present<IntegerAttr, FloatAttr, DenseElementsAttr>(value) ||
      isa<BaseMemRefType>(op->getResult(0).getType()))
    return false;
  scalars[op->getResult(0)] = value;
  return true;
}

llvm::Error Reader::read(Operation *op) {
  if (isa<memref::AllocOp, memref::AllocaOp, gpu::AllocOp>(op)) {
    llvm::Expected<bundle::Buffer *> buffer = addBuffer(op->getResult(0));
    if (buffer)
      (*buffer)->fill.reset();
    return buffer.takeError();
  }
  if (auto get = dyn_cast<memref::GetGlobalOp>(op))
    return readGlobal(get);
  if (auto view = dyn_cast<ViewLikeOpInterface>(op))
    return readView(view);
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return readLaunch(launch);
  if (isa<memref::DeallocOp, gpu::DeallocOp, gpu::WaitOp, func::ReturnOp,
          memref::CopyOp, linalg::LinalgOp>(op) ||
      fold(op))
    return llvm::Error::success();
  return makeError("a bundle cannot hold '{0}'; host code may have only "
                   "constants, allocations, views and launches",
                   op->getName().getStringRef());
}

FailureOr<HostProgram> HostProgram::read(func::FuncOp function,
                                         SymbolTableCollection &symbols,
                                         KernelSet &kernels) {
  Reader reader(symbols, kernels);
  for (BlockArgument argument : function.getArguments())
    if (llvm::Error error = reader.readArgument(argument))
      return emitError(argument.getLoc(), llvm::toString(std::move(error)));
  for (Operation &op : function.front())
    if (llvm::Error error = reader.read(&op))
      return emitError(op.getLoc(), llvm::toString(std::move(error)));
  return std::move(reader.result);
}
