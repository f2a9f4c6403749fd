//===- HostRuntime.h - The library that lowered host code calls -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `libtilecast_runtime.so` has the `mgpu*` functions of MLIR's GPU lowering.
// This header, which is also C, declares the two that the caller of a lowered
// function needs. On any error they print a message and exit with status 1.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_RUNTIME_HOSTRUNTIME_H
#define TILECAST_RUNTIME_HOSTRUNTIME_H

#include <stdbool.h> // NOLINT(modernize-deprecated-headers)
#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

#ifdef __cplusplus
extern "C" {
#endif

/// Returns memory that kernels reach, aligned to 256 bytes; null for no bytes.
/// With `isHostShared` the host reaches it too. `stream` may be null.
void *mgpuMemAlloc(uint64_t bytes, void *stream, bool isHostShared);

/// Frees what `mgpuMemAlloc` returned, once `stream`, if any, is idle.
void mgpuMemFree(void *pointer, void *stream);

#ifdef __cplusplus
}
#endif

#endif // TILECAST_RUNTIME_HOSTRUNTIME_H
