//===- Registration.h - Adding Tilecast to a compiler ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_REGISTRATION_H
#define TILECAST_TRANSFORMS_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tilecast {

/// Adds the dialect, and the cost models of the upstream dialects' ops.
void registerTilecast(mlir::DialectRegistry &registry);

/// Registers every pass and pipeline by name. Calling it twice is harmless.
void registerTilecastPasses();

} // namespace tilecast

#endif // TILECAST_TRANSFORMS_REGISTRATION_H
