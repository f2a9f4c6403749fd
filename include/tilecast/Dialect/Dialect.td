//===- Dialect.td - The Tilecast dialect ----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_DIALECT_TD
#define TILECAST_DIALECT_DIALECT_TD

include "mlir/IR/DialectBase.td"

def Tilecast_Dialect : Dialect {
  let name = "tilecast";
  let cppNamespace = "::tilecast";
  let summary = "Costs and tile choices, as attributes on other dialects' ops";
}

#endif // TILECAST_DIALECT_DIALECT_TD
