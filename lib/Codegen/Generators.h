//===- Generators.h - The families of kernels -----------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `createGenerator` puts these together. It hands them only configurations that
// pass `verify` and have a size for each loop, and it checks the outlines that
// they return against the target's limits.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_GENERATORS_H
#define TILECAST_LIB_CODEGEN_GENERATORS_H

#include "tilecast/Codegen/Generator.h"

namespace tilecast {

/// For any problem: maps, transposes, reductions, windows and softmax.
std::unique_ptr<Generator> createLoopsGenerator(const Problem &problem,
                                                const Target &target);

/// For a sum of products whose factors are worth staging in shared memory:
/// matmuls, and convolutions as implicit ones. Null for any other problem. It
/// gets every configuration but those with `stages = 0`.
std::unique_ptr<Generator> createContractionGenerator(const Problem &problem,
                                                      const Target &target);

} // namespace tilecast

#endif // TILECAST_LIB_CODEGEN_GENERATORS_H
