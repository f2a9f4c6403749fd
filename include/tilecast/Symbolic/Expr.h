//===- Expr.h - Symbolic expressions --------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An expression is a polynomial with exact rational coefficients. Its variables
// are atoms: symbols, and the few functions that loop counts and addresses need
// beyond sums and products. For example, the trips of a grid-stride loop are
//
//   max(ceildiv(n - thread_id.x, block_dim.x), 0)
//
// Every way of making an expression simplifies it, using the ranges of its
// symbols: with t in [0, 31], floordiv(32*b + t, 32) is b, and [t < 32] is 1.
// Equal expressions have equal values; the converse holds for polynomials in
// symbols, but not in general.
//
// Expressions are immutable values that share their parts by reference count.
// They need no context, and may be used from several threads at once.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_EXPR_H
#define TILECAST_SYMBOLIC_EXPR_H

#include "tilecast/Symbolic/Range.h"
#include "tilecast/Symbolic/Rational.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMapInfo.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>

namespace tilecast::sym {

class Atom;
class Expr;
struct Term;

namespace detail {
struct AtomStorage;
struct TermsStorage;
struct Factory;
} // namespace detail

enum class SymbolKind : uint8_t {
  /// An integer that is fixed for a launch: an argument, a size.
  Parameter,
  /// An integer that is iterated over: a thread id, a loop's counter.
  Index,
  /// An integer that the kernel computes from data, different each time.
  Data,
  /// A stand-in for an integer that the IR does not tell: a count of trips.
  Unknown,
  /// A stand-in for a share from 0 to 1. It may scale terms, but must not be
  /// an operand of a function, which all take integers.
  Chance,
};

enum class AtomKind : uint8_t {
  Symbol,
  FloorDiv,  ///< floor(a / b); 0 if b is 0.
  Mod,       ///< a - b * floor(a / b).
  Min,       ///< The lesser of a and b.
  Max,       ///< The greater of a and b.
  Indicator, ///< 1 if a >= 0, else 0.
  BitAnd,    ///< a & b, in two's complement.
  Pow2,      ///< 2 to the power of a, with a clamped to [0, 128].
  BitWidth,  ///< floor(log2(a)) + 1; 0 if a < 1.
  Sum,       ///< The sum of c for the symbol a from 0 up to, but without, b.
};

/// A variable of a polynomial: a symbol, or a function of expressions.
class Atom {
public:
  AtomKind getKind() const;
  llvm::ArrayRef<Expr> getOperands() const;
  const Range &getRange() const;
  uint64_t getHash() const;
  /// As `Expr::dependsOn`.
  bool dependsOn(const Atom &symbol) const;
  bool dependsOn(SymbolKind kind) const;

  /// For symbols only.
  llvm::StringRef getName() const;
  SymbolKind getSymbolKind() const;

  bool operator==(const Atom &other) const;
  bool operator!=(const Atom &other) const { return !(*this == other); }

private:
  friend struct detail::Factory;
  explicit Atom(std::shared_ptr<const detail::AtomStorage> storage)
      : storage(std::move(storage)) {}
  std::shared_ptr<const detail::AtomStorage> storage;
};

/// An atom of kind `Symbol`. Two are equal if name, kind and range are.
using Symbol = Atom;

/// A name is made of letters, digits, '_' and '.', and starts with a letter.
Symbol getSymbol(llvm::StringRef name, SymbolKind kind = SymbolKind::Parameter,
                 Range range = {});

/// An `Index` symbol for the values from 0 to `count - 1`.
Symbol getIndexBelow(llvm::StringRef name, const Expr &count);

/// A constant plus terms.
class Expr {
public:
  Expr(int64_t value = 0) : constant(value) {}
  Expr(const Integer &value) : constant(value) {}
  Expr(Rational value) : constant(std::move(value)) {}
  Expr(const Atom &atom);

  const Rational &getConstantTerm() const { return constant; }
  /// The expression less that. It takes no time to speak of.
  Expr dropConstantTerm() const;
  /// The other terms, in an order that is the same on every run.
  llvm::ArrayRef<Term> getTerms() const;

  bool isConstant() const { return !terms; }
  bool isZero() const { return isConstant() && constant.isZero(); }
  /// The value, if this is an integer constant that fits.
  std::optional<int64_t> getInt64() const {
    return terms ? std::nullopt : constant.getInt64();
  }
  /// The atom, if this is one atom and nothing more.
  const Atom *getAtom() const;

  Range getRange() const;
  /// The number of atoms when written out, saturating. Callers that build from
  /// untrusted input stop at a size of their choice.
  unsigned getSize() const;
  uint64_t getHash() const;

  bool dependsOn(const Symbol &symbol) const;
  /// Whether a symbol of `kind` occurs, other than a sum's own index.
  bool dependsOn(SymbolKind kind) const;
  /// The free symbols, each once, ordered by name.
  llvm::SmallVector<Symbol> getSymbols() const;

  /// Replaces each free symbol for which `lookup` answers, and simplifies. A
  /// replacement must stay within the range of its symbol.
  Expr substitute(
      llvm::function_ref<std::optional<Expr>(const Symbol &)> lookup) const;
  Expr substitute(const Symbol &symbol, const Expr &value) const;

  /// Prints in the syntax that `parseExpr` reads.
  void print(llvm::raw_ostream &os) const;
  std::string str() const;

  bool operator==(const Expr &other) const;
  bool operator!=(const Expr &other) const { return !(*this == other); }
  Expr &operator+=(const Expr &other);
  Expr &operator*=(const Expr &other);

private:
  friend struct detail::Factory;
  Rational constant;
  std::shared_ptr<const detail::TermsStorage> terms;
};

/// A coefficient times a product of atoms. A power repeats its atom.
struct Term {
  Rational coefficient;
  llvm::SmallVector<Atom, 2> factors;
};

/// The coefficients of `expr` as a polynomial in `atom`, lowest power first.
/// Nothing if a symbol of `atom` also occurs in another function.
std::optional<llvm::SmallVector<Expr, 2>> getCoefficients(const Expr &expr,
                                                          const Atom &atom);

Expr operator+(const Expr &a, const Expr &b);
Expr operator-(const Expr &a, const Expr &b);
Expr operator*(const Expr &a, const Expr &b);
Expr operator-(const Expr &a);

Expr floorDiv(const Expr &a, const Expr &b);
Expr ceilDiv(const Expr &a, const Expr &b);
Expr mod(const Expr &a, const Expr &b);
Expr min(const Expr &a, const Expr &b);
Expr max(const Expr &a, const Expr &b);
Expr bitAnd(const Expr &a, const Expr &b);
Expr bitOr(const Expr &a, const Expr &b);
Expr bitXor(const Expr &a, const Expr &b);
Expr pow2(const Expr &exponent);
Expr bitWidth(const Expr &a);

/// Conditions are expressions that are 0 or 1; their product is their "and".
Expr isNonNegative(const Expr &a);
Expr isLess(const Expr &a, const Expr &b);
Expr isLessEqual(const Expr &a, const Expr &b);
Expr isEqual(const Expr &a, const Expr &b);
Expr logicalNot(const Expr &condition);
Expr logicalOr(const Expr &a, const Expr &b);
Expr select(const Expr &condition, const Expr &ifTrue, const Expr &ifFalse);

/// The function `kind` of `operands`, simplified. A sum is left open: `sumOver`
/// looks for its closed form.
Expr apply(AtomKind kind, llvm::ArrayRef<Expr> operands);

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Expr &expr);

/// Lets standard containers hold atoms and expressions.
struct Hash {
  size_t operator()(const Atom &atom) const { return atom.getHash(); }
  size_t operator()(const Expr &expr) const { return expr.getHash(); }
};

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_EXPR_H
