//===- Elements.h - Quick access to the elements of an array --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_EXECUTOR_ELEMENTS_H
#define TILECAST_LIB_EXECUTOR_ELEMENTS_H

#include "Scalar.h"
#include "tilecast/Executor/Array.h"

namespace tilecast::exec {

/// What `Array`'s accessors do, with its type and layout looked at only once.
class Elements {
public:
  explicit Elements(const Array &array)
      : format(Format::get(array.elementType)), size(array.getNumElements()),
        array(array) {
    int64_t dense = 1;
    for (size_t dim = array.shape.size(); dim-- > 0; dense *= array.shape[dim])
      isDense &= array.strides[dim] == dense;
  }

  const Format format;
  const int64_t size;

  Word getBits(int64_t index) const { return format.load(locate(index)); }
  void setBits(int64_t index, Word bits) { format.store(locate(index), bits); }
  double getFloat(int64_t index) const {
    return format.toDouble(getBits(index));
  }
  void setFloat(int64_t index, double value) {
    setBits(index, format.fromDouble(value));
  }

private:
  char *locate(int64_t index) const {
    int64_t position = array.offset;
    if (isDense)
      position += index;
    else
      for (size_t dim = array.shape.size(); dim-- > 0;
           index /= array.shape[dim])
        position += index % array.shape[dim] * array.strides[dim];
    return array.storage->data() + position * format.getBytes();
  }

  const Array &array;
  bool isDense = true;
};

} // namespace tilecast::exec

#endif // TILECAST_LIB_EXECUTOR_ELEMENTS_H
