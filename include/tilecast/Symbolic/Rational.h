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

#include <optional>
#include <string>

namespace tilecast::sym {

/// An integer of any size, as fast as a machine word while it fits one.
using Integer = llvm::DynamicAPInt;

Integer getPowerOfTwo(unsigned exponent);
std::optional<int64_t> toInt64(const Integer &value);
/// `value` in two's complement, at least 64 bits wide.
llvm::APInt toAPInt(const Integer &value);

/// A fraction in lowest terms, with a positive denominator.
class Rational {
public:
  Rational(int64_t value = 0) : numerator(value) {}
  Rational(const Integer &value) : numerator(value) {}
  /// `denominator` must not be zero.
  Rational(const Integer &numerator, const Integer &denominator);

  /// Parses "12", "-3/4", "0.25" or "1e-3".
  static std::optional<Rational> parse(llvm::StringRef text);
  /// The shortest decimal that rounds to `value`, so that 0.1 is 1/10. Nothing
  /// for an infinity or a NaN.
  static std::optional<Rational> fromDouble(double value);

  const Integer &getNumerator() const { return numerator; }
  const Integer &getDenominator() const { return denominator; }
  bool isInteger() const { return denominator == 1; }
  bool isZero() const { return numerator == 0; }
  bool isNegative() const { return numerator < 0; }

  Integer floor() const;
  Integer ceil() const;
  /// The value, if it is an integer that fits.
  std::optional<int64_t> getInt64() const;
  double toDouble() const;
  std::string str() const;

  Rational operator-() const;
  friend Rational operator+(const Rational &a, const Rational &b);
  friend Rational operator*(const Rational &a, const Rational &b);
  /// `b` must not be zero.
  friend Rational operator/(const Rational &a, const Rational &b);
  friend Rational operator-(const Rational &a, const Rational &b) {
    return a + -b;
  }
  Rational &operator+=(const Rational &other) { return *this = *this + other; }
  Rational &operator*=(const Rational &other) { return *this = *this * other; }

  friend bool operator==(const Rational &a, const Rational &b) {
    return a.numerator == b.numerator && a.denominator == b.denominator;
  }
  friend bool operator<(const Rational &a, const Rational &b) {
    return a.numerator * b.denominator < b.numerator * a.denominator;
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
  Integer numerator;
  Integer denominator{1};
};

Rational operator+(const Rational &a, const Rational &b);
Rational operator*(const Rational &a, const Rational &b);
Rational operator/(const Rational &a, const Rational &b);
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Rational &value);

} // namespace tilecast::sym

#endif // TILECAST_SYMBOLIC_RATIONAL_H
