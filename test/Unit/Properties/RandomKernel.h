//===- RandomKernel.h - Random kernels for property tests -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TEST_UNIT_PROPERTIES_RANDOMKERNEL_H
#define TILECAST_TEST_UNIT_PROPERTIES_RANDOMKERNEL_H

#include <cstdint>
#include <random>
#include <string>

namespace tilecast::testing {

/// Draws the same numbers with every standard library.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  /// From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) {
    return low + int64_t(engine() % uint64_t(high - low + 1));
  }
  bool oneIn(int64_t n) { return between(1, n) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

private:
  std::mt19937_64 engine;
};

/// The least size of the buffers `%a` and `%b`, and the size of `%table`.
inline constexpr int64_t minBufferSize = 16;
inline constexpr int64_t tableSize = 4;

/// Returns the text of a module with the kernel
///
///   @k(%n: index, %m: index, %step: index, %p: i32, %q: i8,
///      %a: memref<?xf32>, %b: memref<?xf32>, %table: memref<4xi32>)
///
/// If `%step` is positive it stays within its buffers and meets at barriers,
/// but it has races and may run for very long.
std::string generateKernel(Random &random);

} // namespace tilecast::testing

#endif // TILECAST_TEST_UNIT_PROPERTIES_RANDOMKERNEL_H
