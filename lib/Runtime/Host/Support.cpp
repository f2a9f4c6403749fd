//===- Support.cpp - What lowered host code needs besides the GPU ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM and MLIR lower some ops to calls that a C library does not answer.
//
//===----------------------------------------------------------------------===//

#include "Descriptor.h"

#include <cmath>
#include <cstdint>
#include <cstring>

using tilecast::host::Descriptor;

namespace {
struct UnrankedMemRef {
  int64_t rank;
  const Descriptor *descriptor;
};
} // namespace

// NOLINTBEGIN(misc-use-internal-linkage, bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" {
/// `memref.copy`, where the elements are not contiguous.
void memrefCopy(int64_t elementBytes, const UnrankedMemRef *source,
                const UnrankedMemRef *target) {
  int64_t rank = source->rank, count = 1;
  const int64_t *sizes = source->descriptor->getSizes();
  for (int64_t dim = 0; dim < rank; ++dim)
    count *= sizes[dim];
  auto locate = [&](const Descriptor *memref, int64_t index) {
    int64_t position = memref->offset;
    for (int64_t dim = rank; dim-- > 0; index /= sizes[dim])
      position += index % sizes[dim] * memref->getSizes()[rank + dim];
    return memref->aligned + position * elementBytes;
  };
  for (int64_t index = 0; index < count; ++index)
    std::memcpy(locate(target->descriptor, index),
                locate(source->descriptor, index), elementBytes);
}

#ifdef __x86_64__
/// Rounds to bf16, which GCC's library does only from version 13. The result is
/// in the low half of a float's register.
float __truncsfbf2(float value) { // NOLINT(readability-identifier-naming)
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  bits = std::isnan(value) ? bits >> 16 | 0x40
                           : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  std::memcpy(&value, &bits, sizeof(bits));
  return value;
}
#endif
}
#pragma GCC visibility pop
// NOLINTEND(misc-use-internal-linkage, bugprone-reserved-identifier)
