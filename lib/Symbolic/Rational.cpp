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

Rational::Rational(const Integer &value) {
  if (std::optional<int64_t> small = toInt64(value))
    word = *small;
  else
    fraction.reset(new Fraction{value, Integer(1)});
}

Rational::Rational(const Integer &numerator, const Integer &denominator) {
  Integer divisor = gcd(abs(numerator), abs(denominator));
  if (denominator < 0)
    divisor = -divisor;
  if (divisor == denominator)
    *this = Rational(numerator / divisor);
  else
    fraction.reset(new Fraction{numerator / divisor, denominator / divisor});
}

void Rational::Deleter::operator()(const Fraction *fraction) const {
  delete fraction;
}

const Rational::Fraction *Rational::clone() const {
  return new Fraction(*fraction);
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
  return fraction ? floorDiv(fraction->numerator, fraction->denominator)
                  : Integer(word);
}

Integer Rational::ceil() const {
  return fraction ? ceilDiv(fraction->numerator, fraction->denominator)
                  : Integer(word);
}

static double toDouble(const Integer &value) {
  if (std::optional<int64_t> small = toInt64(value))
    return static_cast<double>(*small);
  return toAPInt(value).signedRoundToDouble();
}

double Rational::toDouble() const {
  if (!fraction)
    return static_cast<double>(word);
  return ::toDouble(fraction->numerator) / ::toDouble(fraction->denominator);
}

std::string Rational::str() const {
  std::string text = toDecimal(getNumerator());
  return isInteger() ? text : text + "/" + toDecimal(getDenominator());
}

Rational Rational::addFractions(const Rational &a, const Rational &b) {
  return {a.getNumerator() * b.getDenominator() +
              b.getNumerator() * a.getDenominator(),
          a.getDenominator() * b.getDenominator()};
}

Rational Rational::multiplyFractions(const Rational &a, const Rational &b) {
  return {a.getNumerator() * b.getNumerator(),
          a.getDenominator() * b.getDenominator()};
}

int Rational::compareFractions(const Rational &a, const Rational &b) {
  Integer left = a.getNumerator() * b.getDenominator();
  Integer right = b.getNumerator() * a.getDenominator();
  return left < right ? -1 : int(left != right);
}

Rational sym::operator/(const Rational &a, const Rational &b) {
  return {a.getNumerator() * b.getDenominator(),
          a.getDenominator() * b.getNumerator()};
}

raw_ostream &sym::operator<<(raw_ostream &os, const Rational &value) {
  return os << value.str();
}
