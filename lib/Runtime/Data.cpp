//===- Data.cpp - Making and comparing buffer contents --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Runtime/Data.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

#include <cmath>
#include <cstring>
#include <numeric>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::runtime;
using bundle::ElementType;

namespace {
/// A 16-bit float. APFloat is too slow for buffers of 10^8 elements.
template <int fractionBits>
struct Half {
  static constexpr int bias = (1 << (14 - fractionBits)) - 1;
  static constexpr int infinity = 0x7fff >> fractionBits << fractionBits;

  Half() = default;
  explicit Half(double value) {
    double magnitude = std::abs(value);
    int rounded = std::isnan(value) ? 0x7fff : infinity;
    if (std::isfinite(value)) {
      // A significand that rounds up to 2 carries into the exponent.
      int exponent = std::max(std::ilogb(magnitude), 1 - bias);
      int significand =
          std::lrint(std::ldexp(magnitude, fractionBits - exponent));
      rounded = std::min(((exponent + bias - 1) << fractionBits) + significand,
                         infinity);
    }
    bits = rounded | (std::signbit(value) ? 0x8000 : 0);
  }

  explicit operator double() const {
    int magnitude = bits & 0x7fff;
    int exponent = std::max(magnitude >> fractionBits, 1);
    double value = std::ldexp(magnitude - ((exponent - 1) << fractionBits),
                              exponent - bias - fractionBits);
    if (magnitude >= infinity)
      value = magnitude == infinity ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
  }

  uint16_t bits = 0;
};
} // namespace

/// Calls `visit` with a value of the C++ type that holds `type`.
template <typename Visit>
static auto dispatch(ElementType type, Visit visit) {
  switch (type) {
  case ElementType::I8:
    return visit(int8_t());
  case ElementType::I16:
    return visit(int16_t());
  case ElementType::I32:
    return visit(int32_t());
  case ElementType::I64:
    return visit(int64_t());
  case ElementType::F16:
    return visit(Half<10>());
  case ElementType::BF16:
    return visit(Half<7>());
  case ElementType::F32:
    return visit(float());
  case ElementType::F64:
    return visit(double());
  }
  llvm_unreachable("unknown element type");
}

template <typename T>
static T load(const char *data, size_t index) {
  T element;
  std::memcpy(&element, data + index * sizeof(T), sizeof(T));
  return element;
}

template <typename T>
static void store(double value, char *data, size_t index) {
  T element;
  if constexpr (std::is_integral_v<T>)
    element = static_cast<T>(std::llrint(value));
  else
    element = static_cast<T>(value);
  std::memcpy(data + index * sizeof(T), &element, sizeof(T));
}

static constexpr size_t blockSize = 1 << 16;

/// Calls `run(block, begin, end)` on all cores for the blocks of `count`.
static void forEachBlock(size_t count,
                         function_ref<void(size_t, size_t, size_t)> run) {
  parallelFor(0, divideCeil(count, blockSize), [&](size_t block) {
    run(block, block * blockSize, std::min(count, (block + 1) * blockSize));
  });
}

/// SplitMix64's output function.
static uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

void runtime::storeElement(ElementType type, double value, char *element) {
  dispatch(type, [&](auto zero) { store<decltype(zero)>(value, element, 0); });
}

double runtime::loadElement(ElementType type, const char *element) {
  return dispatch(type, [&](auto zero) {
    return static_cast<double>(load<decltype(zero)>(element, 0));
  });
}

void runtime::generate(ElementType type, const bundle::Fill &fill,
                       uint64_t first, MutableArrayRef<char> data) {
  uint64_t stream = mix(uint64_t(fill.seed) + 1);
  dispatch(type, [&](auto zero) {
    using T = decltype(zero);
    constexpr bool integral = std::is_integral_v<T>;
    double width = fill.max - fill.min + integral;
    forEachBlock(
        data.size() / sizeof(T), [&](size_t, size_t begin, size_t end) {
          for (size_t i = begin; i < end; ++i) {
            int64_t index = first + i;
            int64_t random = mix(stream + index * 0x9e3779b97f4a7c15) >> 11;
            double jitter = double(random) * 0x1p-53 * width;
            double base = double(index) * fill.step + fill.min;
            double value = integral ? std::floor(base) + std::floor(jitter)
                                    : base + jitter;
            if (fill.modulo != 0) {
              value = std::fmod(value, fill.modulo);
              value += value < 0 ? fill.modulo : 0;
            }
            store<T>(value, data.data(), i);
          }
        });
  });
}

double runtime::computeRms(ElementType type, ArrayRef<char> data) {
  return dispatch(type, [&](auto zero) {
    using T = decltype(zero);
    size_t count = data.size() / sizeof(T);
    std::vector<double> sums(divideCeil(count, blockSize));
    forEachBlock(count, [&](size_t block, size_t begin, size_t end) {
      double sum = 0;
      for (size_t i = begin; i < end; ++i) {
        auto value = static_cast<double>(load<T>(data.data(), i));
        sum += std::isfinite(value * value) ? value * value / double(count) : 0;
      }
      sums[block] = sum;
    });
    return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
  });
}

/// A shortcut for the many elements that are exactly right.
template <int fractionBits>
static bool isSame(Half<fractionBits> a, Half<fractionBits> b) {
  return a.bits == b.bits && (a.bits & 0x7fff) <= a.infinity;
}
template <typename T>
static bool isSame(T a, T b) {
  return a == b;
}

template <typename T>
static double computeError(T actual, T expected, double rms) {
  if constexpr (std::is_integral_v<T>) {
    return actual == expected ? 0 : INFINITY;
  } else {
    if (isSame(actual, expected))
      return 0;
    auto x = static_cast<double>(actual), r = static_cast<double>(expected);
    if (x == r)
      return 0;
    double error = std::abs(x - r) / (std::abs(r) + rms);
    return std::isnan(error) ? INFINITY : error;
  }
}

Difference runtime::compare(ElementType type, ArrayRef<char> actual,
                            ArrayRef<char> expected, double rms) {
  return dispatch(type, [&](auto zero) {
    using T = decltype(zero);
    size_t count = actual.size() / sizeof(T);
    std::vector<Difference> blocks(divideCeil(count, blockSize));
    forEachBlock(count, [&](size_t block, size_t begin, size_t end) {
      Difference worst;
      for (size_t i = begin; i < end; ++i) {
        T x = load<T>(actual.data(), i), r = load<T>(expected.data(), i);
        double error = computeError(x, r, rms);
        if (error > worst.error)
          worst = {error, i, static_cast<double>(x), static_cast<double>(r)};
      }
      blocks[block] = worst;
    });
    Difference worst;
    for (const Difference &difference : blocks)
      if (difference.error > worst.error)
        worst = difference;
    return worst;
  });
}
