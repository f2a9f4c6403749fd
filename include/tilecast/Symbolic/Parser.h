//===- Parser.h - Expressions from text -----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_PARSER_H
#define TILECAST_SYMBOLIC_PARSER_H

#include "tilecast/Symbolic/Expr.h"
#include "llvm/Support/Error.h"

namespace tilecast::sym {

/// Parses what `Expr::print` writes. `lookup` gives the symbol for a name, or
/// nothing if there is none. Text that is nested too deep or multiplies out too
/// large is an error.
llvm::Expected<Expr>
parseExpr(llvm::StringRef text,
          llvm::function_ref<std::optional<Symbol>(llvm::StringRef)> lookup);

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_PARSER_H
