//===- Data.h - Making and comparing buffer contents ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_RUNTIME_DATA_H
#define TILECAST_RUNTIME_DATA_H

#include "tilecast/Bundle/Bundle.h"
#include "llvm/ADT/ArrayRef.h"

namespace tilecast::runtime {

/// Writes `value` as one element. Floats round to nearest; integers wrap.
void storeElement(bundle::ElementType type, double value, char *element);
double loadElement(bundle::ElementType type, const char *element);

/// Fills `data` with the elements of `fill`, from the element `first` on.
void generate(bundle::ElementType type, const bundle::Fill &fill,
              uint64_t first, llvm::MutableArrayRef<char> data);

/// The root mean square of the finite elements of `data`.
double computeRms(bundle::ElementType type, llvm::ArrayRef<char> data);

/// Where two buffers differ most.
struct Difference {
  /// `|actual - expected| / (|expected| + rms)`. Infinite if either is a NaN,
  /// or if two integers differ at all.
  double error = 0;
  uint64_t index = 0;
  double actual = 0;
  double expected = 0;
};

Difference compare(bundle::ElementType type, llvm::ArrayRef<char> actual,
                   llvm::ArrayRef<char> expected, double rms);

} // namespace tilecast::runtime

#endif // TILECAST_RUNTIME_DATA_H
