//===- Operands.cpp - The arguments of a kernel ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Operands.h"

#include "mlir/IR/BuiltinTypes.h"
#include "tilecast/Support/Error.h"

using namespace mlir;
using namespace tilecast;
using llvm::Error;
using llvm::Expected;
using Source = cost::Parameter::Source;

/// Offsets up to this cannot overflow, in bytes and with a tile added.
static constexpr int64_t maxElements = int64_t{1} << 58;

static bool isStorable(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complex.getElementType());
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, getBits(type));
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

Error tilecast::checkBuffer(Value shaped) {
  if (!isa<MemRefType, RankedTensorType>(shaped.getType()))
    return makeError("an operand is neither a ranked tensor nor a memref");
  Type element = cast<ShapedType>(shaped.getType()).getElementType();
  if (!isStorable(element))
    return makeError("elements of type {0} are not supported", element);
  auto memref = dyn_cast<MemRefType>(shaped.getType());
  if (!memref) {
    if (cast<RankedTensorType>(shaped.getType()).getEncoding())
      return makeError("an operand has an encoding");
    return Error::success();
  }
  if (!isReachableFromKernels(shaped))
    return makeError("an operand is not in global memory");
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(memref.getStridesAndOffset(strides, offset)))
    return makeError("an operand's layout is not strided");
  strides.push_back(offset);
  if (llvm::any_of(strides, [](int64_t stride) {
        return ShapedType::isStatic(stride) && stride < 0;
      }))
    return makeError("an operand has a negative stride or offset");
  return Error::success();
}

unsigned OperandTable::add(KernelArgument argument, Operand operand) {
  group.arguments.push_back(argument);
  problem.operands.push_back(std::move(operand));
  return problem.operands.size() - 1;
}

Expr OperandTable::addParameter(Source source, unsigned argument,
                                unsigned position, const Expr &typical) {
  std::string name = "arg" + std::to_string(argument);
  if (source == Source::Stride)
    name += ".stride" + std::to_string(position);
  if (source == Source::Offset)
    name += ".offset";
  // The host launches nothing if a size is 0.
  int64_t least = source == Source::Argument ? 1 : 0;
  sym::Symbol symbol = sym::getSymbol(name, sym::SymbolKind::Parameter,
                                      sym::Range::atLeast(least));
  problem.parameters.push_back({{symbol, source, argument, position},
                                std::max(problem.getTypical(typical), least)});
  if (!typical.isConstant())
    problem.parameters.back().follows = typical;
  return symbol;
}

Expr OperandTable::addSize(Value shaped, unsigned dimension,
                           const Expr &typical) {
  unsigned argument = add({KernelArgument::Kind::Size, shaped, dimension},
                          {IndexType::get(shaped.getContext())});
  return addParameter(Source::Argument, argument, 0, typical);
}

unsigned OperandTable::getValue(Value value) {
  auto [entry, isNew] = values.try_emplace(value, problem.operands.size());
  if (isNew)
    add({KernelArgument::Kind::Value, value}, {value.getType()});
  return entry->second;
}

Expected<unsigned> OperandTable::getBuffer(Value shaped, const Indices &shape,
                                           bool isResult) {
  auto [entry, isNew] = buffers.try_emplace(shaped, problem.operands.size());
  unsigned number = entry->second;
  if (!isNew)
    return number;

  Operand operand{cast<ShapedType>(shaped.getType()).getElementType()};
  Indices strides(shape.size());
  Expr dense = 1;
  for (size_t dimension = shape.size(); dimension-- > 0;) {
    strides[dimension] = dense;
    dense *= shape[dimension];
  }
  auto memref = dyn_cast<MemRefType>(shaped.getType());
  if (memref && !memref.getLayout().isIdentity()) {
    if (surroundings.mayRunBackwards(shaped))
      return makeError("an operand has a negative stride or offset");
    auto [given, offset] = memref.getStridesAndOffset();
    for (auto [dimension, stride] : llvm::enumerate(given))
      strides[dimension] = ShapedType::isStatic(stride)
                               ? stride
                               : addParameter(Source::Stride, number, dimension,
                                              strides[dimension]);
    operand.offset = ShapedType::isStatic(offset)
                         ? offset
                         : addParameter(Source::Offset, number, 0, 0);
  }

  Expr span = 1;
  for (auto [size, stride] : llvm::zip_equal(shape, strides))
    span += (size - 1) * stride;
  if (problem.getTypical(span + operand.offset) > maxElements ||
      problem.getTypical(dense) > maxElements)
    return makeError("an operand is too large for 64-bit addresses");
  operand.span = span;
  operand.baseAlignment = isResult ? Surroundings::contractAlignment
                                   : surroundings.getBaseAlignment(shaped);
  operand.updateAlignment();
  layouts[number] = {shape, std::move(strides)};
  return add(
      {isResult ? KernelArgument::Kind::Result : KernelArgument::Kind::Value,
       shaped},
      std::move(operand));
}

Expected<Element> OperandTable::getElement(Value shaped, const Indices &shape,
                                           const Indices &indices,
                                           bool isResult) {
  Element element;
  if (Error error =
          getBuffer(shaped, shape, isResult).moveInto(element.operand))
    return error;
  for (auto [index, stride] :
       llvm::zip_equal(indices, layouts[element.operand].strides))
    element.offset += index * stride;
  return element;
}

bool OperandTable::mayOverlapItself(const Element &written) const {
  SmallVector<int64_t> shape;
  for (const Expr &size : layouts.at(written.operand).shape)
    shape.push_back(size.getInt64().value_or(ShapedType::kDynamic));
  return surroundings.mayOverlapItself(group.arguments[written.operand].value,
                                       shape);
}

Error OperandTable::checkWrites() const {
  for (const Problem::Write &write : problem.writes) {
    Value output = group.arguments[write.element.operand].value;
    if (isa<TensorType>(output.getType()))
      continue;
    if (mayOverlapItself(write.element))
      return makeError("elements of its output may share an address");
    bool isReadElsewhere = llvm::any_of(problem.nodes, [&](const Node &node) {
      return node.kind == Node::Kind::Read &&
             node.element.operand == write.element.operand &&
             node.element.offset != write.element.offset;
    });
    auto mayOverlap = [&](const auto &entry) {
      const KernelArgument &other = entry.value();
      return entry.index() != write.element.operand &&
             other.kind == KernelArgument::Kind::Value &&
             isa<MemRefType>(other.value.getType()) &&
             !surroundings.areSeparate(other.value, output);
    };
    if (isReadElsewhere ||
        llvm::any_of(llvm::enumerate(group.arguments), mayOverlap))
      return makeError("its output may overlap an input");
  }
  return Error::success();
}
