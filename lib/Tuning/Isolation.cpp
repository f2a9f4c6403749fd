//===- Isolation.cpp - A kernel's ops in a function of their own ----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Isolation.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilecast/Dialect/ConfigAttrs.h"
#include "tilecast/Support/Error.h"

using namespace mlir;
using namespace tilecast;
using llvm::Expected;

//===----------------------------------------------------------------------===//
// Copying
//===----------------------------------------------------------------------===//

/// Whether a kernel may know `value` without reading it, so that its reference
/// must have the same.
static bool isKnownValue(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  SplatElementsAttr splat;
  if (!type)
    return matchPattern(value, m_Constant());
  return matchPattern(value, m_Constant(&splat)) ||
         value.getDefiningOp<linalg::FillOp>() ||
         (value.getDefiningOp<tensor::EmptyOp>() && type.hasStaticShape());
}

namespace {
struct Copier {
  /// Copies `op` after what it needs, or makes arguments of that.
  void copy(Operation *op) {
    if (mapping.contains(op))
      return;
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    for (Value value : used) {
      if (isKnownValue(value))
        copy(value.getDefiningOp());
      if (mapping.contains(value))
        continue;
      inputs.push_back(value);
      mapping.map(value, builder.getBlock()->addArgument(value.getType(),
                                                         value.getLoc()));
    }
    builder.clone(*op, mapping)
        ->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  }

  OpBuilder builder;
  IRMapping mapping;
  SmallVector<Value> inputs;
};
} // namespace

IsolatedGroup tilecast::isolate(const TileableGroup &group,
                                const Config &config, StringRef name,
                                ModuleOp module) {
  MLIRContext *context = module.getContext();
  Location location = group.anchor->getLoc();
  auto outer = OpBuilder::atBlockEnd(module.getBody());
  auto function = func::FuncOp::create(outer, location, name,
                                       outer.getFunctionType({}, {}));
  Copier copier{OpBuilder::atBlockEnd(function.addEntryBlock())};
  for (Operation *op :
       llvm::concat<Operation *const>(group.fills, group.members))
    copier.copy(op);

  ConfiguredGroup copy{group, config};
  for (Operation *&op : llvm::concat<Operation *>(copy.fills, copy.members))
    op = copier.mapping.lookup(op);
  copy.anchor = copier.mapping.lookup(group.anchor);
  SmallVector<Value> results;
  for (KernelArgument &argument : copy.arguments) {
    argument.value = copier.mapping.lookup(argument.value);
    if (argument.kind == KernelArgument::Kind::Result)
      results.push_back(argument.value);
  }
  func::ReturnOp::create(copier.builder, location, results);
  function.setType(outer.getFunctionType(TypeRange(ValueRange(copier.inputs)),
                                         TypeRange(ValueRange(results))));

  Config own = config, membership;
  if (copy.members.size() > 1)
    own.group = membership.group = 0;
  for (Operation *op : copy.members)
    op->setAttr(configAttrName,
                ConfigAttr::get(context, op == copy.anchor ? own : membership));
  return {function, std::move(copy), std::move(copier.inputs)};
}

//===----------------------------------------------------------------------===//
// Run-time sizes
//===----------------------------------------------------------------------===//

namespace {
/// The sizes that the ops' indexing maps tie together.
class Shapes {
public:
  SmallVector<int64_t> &operator[](Value shaped) {
    // A result has its destination's shape.
    while (auto op = shaped.getDefiningOp<DestinationStyleOpInterface>())
      shaped = op.getTiedOpOperand(cast<OpResult>(shaped))->get();
    return shapes
        .try_emplace(shaped, cast<ShapedType>(shaped.getType()).getShape())
        .first->second;
  }

  /// Returns whether it found a size.
  bool propagate(Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    SmallVector<std::tuple<Value, unsigned, unsigned>> uses;
    for (OpOperand &operand : op->getOpOperands()) {
      auto type = dyn_cast<ShapedType>(operand.get().getType());
      for (unsigned dim = 0; type && dim < type.getRank(); ++dim)
        if (!structured)
          uses.emplace_back(operand.get(), dim, dim);
        else if (auto loop = dyn_cast<AffineDimExpr>(
                     structured.getMatchingIndexingMap(&operand).getResult(
                         dim)))
          uses.emplace_back(operand.get(), dim, loop.getPosition());
    }
    DenseMap<unsigned, int64_t> extents;
    for (auto [value, dim, loop] : uses)
      if (int64_t size = (*this)[value][dim]; ShapedType::isStatic(size))
        extents[loop] = size;
    bool hasFound = false;
    for (auto [value, dim, loop] : uses)
      if (int64_t &size = (*this)[value][dim];
          ShapedType::isDynamic(size) && extents.contains(loop)) {
        size = extents[loop];
        hasFound = true;
      }
    return hasFound;
  }

private:
  DenseMap<Value, SmallVector<int64_t>> shapes;
};
} // namespace

static bool overlapsItself(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  SmallVector<std::pair<int64_t, int64_t>> steps;
  for (auto [size, stride] : llvm::zip_equal(shape, strides))
    if (size > 1 && stride != 0)
      steps.emplace_back(stride, size);
  llvm::sort(steps);
  int64_t reach = 0;
  for (auto [stride, size] : steps) {
    if (stride <= reach)
      return true;
    reach += stride * (size - 1);
  }
  return false;
}

static Expected<MemRefType> inferType(const TileableGroup &group, Value input,
                                      ArrayRef<int64_t> shape) {
  using Source = cost::Parameter::Source;
  if (ShapedType::isDynamicShape(shape))
    return makeError("nothing tells the size of an operand");
  auto type = dyn_cast<MemRefType>(input.getType());
  if (!type)
    return MemRefType::get(shape, getElementTypeOrSelf(input));
  MemRefType typical = MemRefType::Builder(type).setShape(shape);
  if (type.getLayout().isIdentity())
    return typical;

  auto [strides, offset] = type.getStridesAndOffset();
  for (const Problem::Parameter &parameter : group.problem.parameters)
    if (parameter.source == Source::Stride &&
        group.arguments[parameter.argument].value == input)
      strides[parameter.position] = parameter.typical;
  if (ShapedType::isStaticShape(strides) && overlapsItself(shape, strides) &&
      (!type.hasStaticShape() || strides != type.getStridesAndOffset().first))
    return makeError("these sizes do not fit the strides of {0}", type);
  return MemRefType(MemRefType::Builder(typical).setLayout(
      StridedLayoutAttr::get(type.getContext(), offset, strides)));
}

Expected<SmallVector<MemRefType>>
tilecast::inferTypicalTypes(const TileableGroup &group,
                            ArrayRef<Value> inputs) {
  Shapes shapes;
  for (const Problem::Parameter &parameter : group.problem.parameters)
    if (const auto &[kind, value, dim] = group.arguments[parameter.argument];
        kind == KernelArgument::Kind::Size)
      shapes[value][dim] = parameter.typical;
  while (llvm::any_of(group.members,
                      [&](Operation *op) { return shapes.propagate(op); })) {
  }

  SmallVector<MemRefType> types(inputs.size());
  for (auto [input, type] : llvm::zip_equal(inputs, types))
    if (isa<MemRefType, RankedTensorType>(input.getType()))
      if (llvm::Error error =
              inferType(group, input, shapes[input]).moveInto(type))
        return error;
  return types;
}

void tilecast::setArgumentTypes(func::FuncOp function,
                                ArrayRef<MemRefType> types) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  for (auto [argument, type] : llvm::zip(function.getArguments(), types)) {
    if (!type)
      continue;
    Type old = argument.getType();
    Operation *cast = nullptr;
    if (auto tensor = dyn_cast<TensorType>(old)) {
      argument.setType(tensor.clone(type.getShape()));
      cast = tensor::CastOp::create(b, old, argument);
    } else {
      argument.setType(type);
      cast = memref::CastOp::create(b, old, argument);
    }
    argument.replaceAllUsesExcept(cast->getResult(0), cast);
  }
  function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                     function.getResultTypes()));
}
