//===- ConfigAttrs.h - The attribute that holds a tile choice -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_CONFIGATTRS_H
#define TILECAST_DIALECT_CONFIGATTRS_H

#include "mlir/IR/Attributes.h"
#include "tilecast/Search/Config.h"

#define GET_ATTRDEF_CLASSES
#include "tilecast/Dialect/ConfigAttrs.h.inc"

namespace tilecast {

/// The name under which an op carries its `ConfigAttr`.
inline constexpr llvm::StringLiteral configAttrName = "tilecast.config";

} // namespace tilecast

#endif // TILECAST_DIALECT_CONFIGATTRS_H
