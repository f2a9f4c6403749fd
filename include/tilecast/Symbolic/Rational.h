//===- Rational.h - Exact numbers -----------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SYMBOLIC_RATIONAL_H
#define TILECAST_SYMBOLIC_RATIONAL_H

#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/StringRef.h"

#include <memory>
#include <optional>
#include <string>

namespace tilecast::sym {

/// An integer of any size, as fast as a machine word while it fits one.
using Integer = llvm::DynamicAPInt;

Integer getPowerOfTwo(unsigned exponent);
std::optional<int64_t> toInt64(const Integer &value);
/// `value` in two's complement, at least 64 bits wide.
llvm::APInt toAPInt(const Integer &value);

/// A fraction in lowest terms, with a positive denominator. Nearly all are
/// integers that fit a word, which are kept and worked on as one.
class Rational {
public:
  Rational(int64_t value = 0) : word(value) {}
  Rational(const Integer &value);
  /// `denominator` must not be zero.
  Rational(const Integer &numerator, const Integer &denominator);

  Rational(const Rational &other)
      : word(other.word), fraction(other.fraction ? other.clone() : nullptr) {}
  Rational(Rational &&) = default;
  Rational &operator=(const Rational &other) { return *this = Rational(other); }
  Rational &operator=(Rational &&) = default;
  ~Rational() = default;

  /// Parses "12", "-3/4", "0.25" or "1e-3".
  static std::optional<Rational> parse(llvm::StringRef text);
  /// The shortest decimal that rounds to `value`, so that 0.1 is 1/10. Nothing
  /// for an infinity or a NaN.
  static std::optional<Rational> fromDouble(double value);

  Integer getNumerator() const {
    return fraction ? fraction->numerator : Integer(word);
  }
  Integer getDenominator() const {
    return fraction ? fraction->denominator : Integer(1);
  }
  bool isInteger() const { return !fraction || fraction->denominator == 1; }
  bool isZero() const { return !fraction && word == 0; }
  bool isNegative() const {
    return fraction ? fraction->numerator < 0 : word < 0;
  }

  Integer floor() const;
  Integer ceil() const;
  /// The value, if it is an integer that fits.
  std::optional<int64_t> getInt64() const {
    return fraction ? std::nullopt : std::optional(word);
  }
  double toDouble() const;
  std::string str() const;

  Rational operator-() const { return *this * Rational(-1); }
  friend Rational operator+(const Rational &a, const Rational &b);
  friend Rational operator*(const Rational &a, const Rational &b);
  friend Rational operator-(const Rational &a, const Rational &b) {
    return a + -b;
  }
  Rational &operator+=(const Rational &other) { return *this = *this + other; }
  Rational &operator*=(const Rational &other) { return *this = *this * other; }

  friend bool operator==(const Rational &a, const Rational &b) {
    return a.fraction || b.fraction ? compareFractions(a, b) == 0
                                    : a.word == b.word;
  }
  friend bool operator<(const Rational &a, const Rational &b) {
    return a.fraction || b.fraction ? compareFractions(a, b) < 0
                                    : a.word < b.word;
  }
  friend bool operator!=(const Rational &a, const Rational &b) {
    return !(a == b);
  }
  friend bool operator>(const Rational &a, const Rational &b) { return b < a; }
  friend bool operator<=(const Rational &a, const Rational &b) {
    return !(b < a);
  }
  friend bool operator>=(const Rational &a, const Rational &b) {
    return !(a < b);
  }

private:
  struct Fraction {
    Integer numerator, denominator;
  };
  /// Is not inline, so that destroying a word stays one test.
  struct Deleter {
    void operator()(const Fraction *fraction) const;
  };

  const Fraction *clone() const;
  static Rational addFractions(const Rational &a, const Rational &b);
  static Rational multiplyFractions(const Rational &a, const Rational &b);
  static int compareFractions(const Rational &a, const Rational &b);

  int64_t word = 0;
  /// Set only for a value that `word` cannot hold.
  std::unique_ptr<const Fraction, Deleter> fraction;
};

inline Rational operator+(const Rational &a, const Rational &b) {
  int64_t sum = 0;
  if (a.fraction || b.fraction || llvm::AddOverflow(a.word, b.word, sum))
    return Rational::addFractions(a, b);
  return sum;
}

inline Rational operator*(const Rational &a, const Rational &b) {
  int64_t product = 0;
  if (a.fraction || b.fraction || llvm::MulOverflow(a.word, b.word, product))
    return Rational::multiplyFractions(a, b);
  return product;
}

/// `b` must not be zero.
Rational operator/(const Rational &a, const Rational &b);
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Rational &value);

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_RATIONAL_H
