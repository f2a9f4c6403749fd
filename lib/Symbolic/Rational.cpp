//===- Rational.cpp - Exact numbers ---------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Symbolic/Rational.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <charconv>
#include <cmath>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::sym;

static std::string toDecimal(const Integer &value) {
  std::string text;
  raw_string_ostream(text) << value;
  return text;
}

static Integer power(int64_t base, unsigned exponent) {
  Integer result(1);
  for (unsigned i = 0; i < exponent; ++i)
    result *= base;
  return result;
}

Integer sym::getPowerOfTwo(unsigned exponent) {
  if (exponent < 63)
    return Integer(int64_t{1} << exponent);
  return Integer(APInt::getOneBitSet(exponent + 2, exponent));
}

std::optional<int64_t> sym::toInt64(const Integer &value) {
  if (value < INT64_MIN || value > INT64_MAX)
    return std::nullopt;
  return static_cast<int64_t>(value);
}

APInt sym::toAPInt(const Integer &value) {
  if (std::optional<int64_t> small = toInt64(value))
    return APInt(64, *small, /*isSigned=*/true);
  std::string text = toDecimal(value);
  return APInt(APInt::getBitsNeeded(text, 10) + 1, text, 10);
}

Rational::Rational(const Integer &top, const Integer &bottom) {
  Integer divisor = gcd(abs(top), abs(bottom));
  if (bottom < 0)
    divisor = -divisor;
  numerator = top / divisor;
  denominator = bottom / divisor;
}

static std::optional<Integer> parseDigits(StringRef digits) {
  constexpr size_t maxDigits = 1000;
  if (digits.empty() || digits.size() > maxDigits || !all_of(digits, isDigit))
    return std::nullopt;
  Integer value(0);
  for (char digit : digits)
    value = value * 10 + (digit - '0');
  return value;
}

std::optional<Rational> Rational::parse(StringRef text) {
  Integer sign(text.consume_front("-") ? -1 : 1);
  if (text.contains('/')) {
    std::optional<Integer> top = parseDigits(text.split('/').first);
    std::optional<Integer> bottom = parseDigits(text.split('/').second);
    if (!top || !bottom || *bottom == 0)
      return std::nullopt;
    return Rational(sign * *top, *bottom);
  }

  constexpr int maxExponent = 400;
  int exponent = 0;
  if (size_t at = text.find_first_of("eE"); at != StringRef::npos) {
    StringRef suffix = text.drop_front(at + 1);
    suffix.consume_front("+");
    if (suffix.getAsInteger(10, exponent) || exponent > maxExponent ||
        exponent < -maxExponent)
      return std::nullopt;
    text = text.take_front(at);
  }
  auto [whole, fraction] = text.split('.');
  std::optional<Integer> digits = parseDigits((whole + fraction).str());
  if (!digits)
    return std::nullopt;
  exponent -= static_cast<int>(fraction.size());
  return Rational(sign * *digits * power(10, std::max(exponent, 0)),
                  power(10, std::max(-exponent, 0)));
}

std::optional<Rational> Rational::fromDouble(double value) {
  if (!std::isfinite(value))
    return std::nullopt;
  std::array<char, 32> text{};
  char *end = std::to_chars(text.begin(), text.end(), value,
                            std::chars_format::scientific)
                  .ptr;
  return parse(StringRef(text.data(), end - text.data()));
}

Integer Rational::floor() const {
  return isInteger() ? numerator : floorDiv(numerator, denominator);
}

Integer Rational::ceil() const {
  return isInteger() ? numerator : ceilDiv(numerator, denominator);
}

std::optional<int64_t> Rational::getInt64() const {
  return isInteger() ? toInt64(numerator) : std::nullopt;
}

static double toDouble(const Integer &value) {
  if (std::optional<int64_t> small = toInt64(value))
    return static_cast<double>(*small);
  return toAPInt(value).signedRoundToDouble();
}

double Rational::toDouble() const {
  return ::toDouble(numerator) / ::toDouble(denominator);
}

std::string Rational::str() const {
  return isInteger() ? toDecimal(numerator)
                     : toDecimal(numerator) + "/" + toDecimal(denominator);
}

Rational Rational::operator-() const {
  Rational result = *this;
  result.numerator = -numerator;
  return result;
}

Rational sym::operator+(const Rational &a, const Rational &b) {
  if (a.isInteger() && b.isInteger())
    return a.numerator + b.numerator;
  return {a.numerator * b.denominator + b.numerator * a.denominator,
          a.denominator * b.denominator};
}

Rational sym::operator*(const Rational &a, const Rational &b) {
  if (a.isInteger() && b.isInteger())
    return a.numerator * b.numerator;
  return {a.numerator * b.numerator, a.denominator * b.denominator};
}

Rational sym::operator/(const Rational &a, const Rational &b) {
  return {a.numerator * b.denominator, a.denominator * b.numerator};
}

raw_ostream &sym::operator<<(raw_ostream &os, const Rational &value) {
  return os << value.str();
}
