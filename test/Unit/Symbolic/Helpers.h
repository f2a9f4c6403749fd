//===- Helpers.h - Expressions from text, for tests -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TEST_UNIT_SYMBOLIC_HELPERS_H
#define TILECAST_TEST_UNIT_SYMBOLIC_HELPERS_H

#include "tilecast/Symbolic/Parser.h"

#include <ostream>

namespace tilecast::sym {

inline std::ostream &operator<<(std::ostream &os, const Expr &expr) {
  return os << expr.str();
}

/// `t` is a lane, `w` and `g` are positive sizes, `i`, `j` and `k` are indices,
/// `p` is a share, and any other letter is any integer.
inline std::optional<Symbol> lookupTestSymbol(llvm::StringRef name) {
  if (name == "t")
    return getSymbol(name, SymbolKind::Index, {0, 31});
  if (name == "w" || name == "g")
    return getSymbol(name, SymbolKind::Parameter, Range::atLeast(1));
  if (name == "i" || name == "j" || name == "k")
    return getSymbol(name, SymbolKind::Index, Range::atLeast(0));
  if (name == "p")
    return getSymbol(name, SymbolKind::Chance);
  return name.size() == 1 ? std::optional(getSymbol(name)) : std::nullopt;
}

inline Expr parse(llvm::StringRef text) {
  return llvm::cantFail(parseExpr(text, lookupTestSymbol));
}

inline Symbol symbol(llvm::StringRef name) { return *parse(name).getAtom(); }

} // namespace tilecast::sym

#endif // TILECAST_TEST_UNIT_SYMBOLIC_HELPERS_H
