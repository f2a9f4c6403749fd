//===- RandomKernel.h - Random kernels for property tests -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TEST_UNIT_PROPERTIES_RANDOMKERNEL_H
#define TILECAST_TEST_UNIT_PROPERTIES_RANDOMKERNEL_H

#include "Random.h"

#include <string>

namespace tilecast::testing {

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
