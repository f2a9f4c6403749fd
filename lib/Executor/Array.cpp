//===- Array.cpp - Arguments and results of executed code -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Executor/Array.h"

#include "Elements.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "tilecast/Support/Error.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::exec;

llvm::Expected<Array> Array::get(Type type, ArrayRef<int64_t> shape,
                                 uint64_t maxBytes) {
  Array array;
  array.elementType = getPartType(type);
  auto memref = dyn_cast<MemRefType>(type);
  auto shaped = dyn_cast<ShapedType>(type);
  if (!Format::isSupported(array.elementType) ||
      (shaped && !(memref ? memref.isStrided() : isa<VectorType>(type))))
    return makeError("cannot make a value of type {0}", debugString(type));

  ArrayRef<int64_t> declared = shaped ? shaped.getShape() : ArrayRef<int64_t>();
  array.shape.assign(shape.empty() ? declared : shape);
  if (failed(verifyCompatibleShape(declared, array.shape)) ||
      llvm::any_of(array.shape, [](int64_t size) { return size < 0; }))
    return makeError("the shape {0:$[x]} does not fit {1}",
                     llvm::iterator_range(shape), debugString(type));

  bool isDense = !memref || memref.getLayout().isIdentity();
  if (isDense)
    array.strides.assign(declared.size(), ShapedType::kDynamic);
  else
    (void)memref.getStridesAndOffset(array.strides, array.offset);
  if (ShapedType::isDynamic(array.offset))
    array.offset = 1;

  // The number of elements from the first to the last, gaps included.
  uint64_t span = 1;
  auto extend = [&](int64_t size, int64_t stride) {
    span = llvm::SaturatingMultiplyAdd<uint64_t>(std::max<int64_t>(size - 1, 0),
                                                 stride, span);
  };
  for (auto [size, stride] : llvm::zip(array.shape, array.strides))
    if (ShapedType::isStatic(stride)) {
      if (stride < 0 || array.offset < 0)
        return makeError("cannot make a value of type {0}", debugString(type));
      extend(size, stride);
    }
  for (auto [size, stride] :
       llvm::reverse(llvm::zip(array.shape, array.strides)))
    if (ShapedType::isDynamic(stride)) {
      stride = span + !isDense;
      extend(size, stride);
    }
  if (llvm::is_contained(array.shape, 0))
    span = 0;

  uint64_t bytes = llvm::SaturatingMultiply<uint64_t>(
      llvm::SaturatingAdd<uint64_t>(span, array.offset),
      Format::get(type).getBytes() * getNumParts(type));
  // Strides of zero make many elements of few bytes.
  uint64_t elements = 1;
  for (int64_t size : array.shape)
    elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
  if (std::max(bytes, elements) > maxBytes)
    return llvm::createStringError(std::errc::not_enough_memory,
                                   "%s does not fit the memory limit",
                                   debugString(type).c_str());
  array.storage = std::make_shared<std::vector<char>>(bytes);
  if (getNumParts(type) == 2)
    array.splitIntoParts();
  return array;
}

void Array::splitIntoParts() {
  offset *= 2;
  for (int64_t &stride : strides)
    stride *= 2;
  shape.push_back(2);
  strides.push_back(1);
}

Array Array::clone() const {
  Array copy = *this;
  copy.storage = std::make_shared<std::vector<char>>(*storage);
  return copy;
}

int64_t Array::getNumElements() const {
  return ShapedType::getNumElements(shape);
}

int64_t Array::getBits(int64_t index) const {
  return Elements(*this).getBits(index);
}

void Array::setBits(int64_t index, int64_t bits) {
  Elements(*this).setBits(index, bits);
}

double Array::getFloat(int64_t index) const {
  return Elements(*this).getFloat(index);
}

void Array::setFloat(int64_t index, double value) {
  Elements(*this).setFloat(index, value);
}
