//===- Arguments.cpp - Kernel arguments as a bundle has them --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "tilecast/Support/Error.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace tilecast;
using bundle::ElementType;

/// Saturates just above the size of the largest buffer. Takes no negatives.
static int64_t multiplyAdd(int64_t a, int64_t b, int64_t c) {
  return std::min(llvm::checkedMulAdd(a, b, c).value_or(INT64_MAX),
                  bundle::Buffer::maxElements + 1);
}

llvm::Expected<View> View::get(MemRefType type, ArrayRef<int64_t> sizes,
                               ArrayRef<std::optional<int64_t>> strides,
                               std::optional<int64_t> offset) {
  View view;
  view.sizes.assign(sizes);
  if (failed(type.getStridesAndOffset(view.strides, view.offset)))
    return makeError("{0} is not strided", type);
  if (int64_t(sizes.size()) != type.getRank() ||
      (!strides.empty() && strides.size() != sizes.size()))
    return makeError("{0} has rank {1}", type, type.getRank());

  bool fits = true;
  auto settle = [&](int64_t &field, std::optional<int64_t> given,
                    int64_t fallback) {
    if (ShapedType::isDynamic(field))
      field = given.value_or(fallback);
    fits &= field >= 0 && field == given.value_or(field);
  };
  settle(view.offset, offset, 0);
  int64_t dense = 1;
  for (int64_t i = type.getRank() - 1; fits && i >= 0; --i) {
    int64_t size = type.getDimSize(i);
    settle(size, sizes[i], 0);
    if (type.getLayout().isIdentity())
      view.strides[i] = dense;
    settle(view.strides[i], strides.empty() ? std::nullopt : strides[i], dense);
    if (fits)
      dense = multiplyAdd(view.strides[i], size, 0);
  }
  if (!fits)
    return makeError("a size, stride or offset is negative or contradicts {0}",
                     type);
  return view;
}

void View::appendParameters(std::vector<bundle::Parameter> &parameters) const {
  // The allocated and the aligned pointer.
  parameters.insert(parameters.end(), 2, {buffer, /*isBuffer=*/true});
  parameters.push_back({offset});
  for (int64_t field : llvm::concat<const int64_t>(sizes, strides))
    parameters.push_back({field});
}

llvm::json::Object View::toJson() const {
  llvm::json::Object object{{"shape", llvm::json::Array(sizes)}};
  if (offset != 0)
    object["offset"] = offset;
  int64_t dense = 1;
  for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides))) {
    if (stride != dense)
      object["strides"] = llvm::json::Array(strides);
    dense = multiplyAdd(dense, size, 0);
  }
  return object;
}

static std::optional<ElementType> getStorageType(Type type) {
  if (type.isIndex())
    return ElementType::I64;
  if (type.isInteger(1))
    return ElementType::I8;
  for (auto [width, storage] :
       {std::pair{8, ElementType::I8}, std::pair{16, ElementType::I16},
        std::pair{32, ElementType::I32}, std::pair{64, ElementType::I64}})
    if (type.isInteger(width))
      return storage;
  if (type.isF16() || type.isBF16())
    return type.isF16() ? ElementType::F16 : ElementType::BF16;
  if (type.isF32() || type.isF64())
    return type.isF32() ? ElementType::F32 : ElementType::F64;
  return std::nullopt;
}

llvm::Expected<bundle::Buffer>
tilecast::createBuffer(Type elementType, const View &view, int64_t seed) {
  Type scalar = elementType;
  int64_t lanes = 1;
  if (auto vector = dyn_cast<VectorType>(elementType);
      vector && vector.getRank() == 1) {
    scalar = vector.getElementType();
    // LLVM pads a vector to its alignment.
    lanes = llvm::PowerOf2Ceil(vector.getNumElements());
  } else if (auto complex = dyn_cast<ComplexType>(elementType)) {
    scalar = complex.getElementType();
    lanes = 2;
  }
  std::optional<ElementType> storage = getStorageType(scalar);
  if (!storage)
    return makeError("a bundle cannot hold elements of type {0}", elementType);

  bundle::Buffer buffer;
  buffer.type = *storage;
  buffer.fill = bundle::Fill::getDefault(*storage, seed);
  if (scalar.isInteger(1))
    buffer.fill->max = 1;
  if (llvm::is_contained(view.sizes, 0))
    return buffer;
  int64_t extent = multiplyAdd(1, view.offset, 1);
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    extent = multiplyAdd(size - 1, stride, extent);
  buffer.elements = multiplyAdd(extent, lanes, 0);
  if (buffer.elements > bundle::Buffer::maxElements)
    return makeError("a buffer can have at most 2^40 elements");
  return buffer;
}

llvm::Expected<bundle::Parameter>
tilecast::getScalarParameter(Attribute value) {
  std::optional<APInt> bits;
  if (auto integer = dyn_cast<IntegerAttr>(value))
    bits = integer.getValue();
  else if (auto real = dyn_cast<FloatAttr>(value))
    bits = real.getValue().bitcastToAPInt();
  if (!bits || bits->getBitWidth() > 64)
    return makeError("a bundle cannot pass {0} to a kernel", value);
  return bundle::Parameter{int64_t(bits->getZExtValue())};
}
