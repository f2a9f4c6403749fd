//===- Variants.h - Chooses the kernels of an op with run-time sizes ------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_SELECTION_VARIANTS_H
#define TILECAST_LIB_SELECTION_VARIANTS_H

#include "tilecast/Selection/Samples.h"
#include "tilecast/Selection/Selection.h"

namespace tilecast {

struct History;

/// A runner-up at one size is often the better kernel for its neighbours.
inline constexpr size_t candidatesPerSample = 3;

/// Gives that many of a problem's best candidates at its typical sizes.
using SampleSearch =
    llvm::function_ref<llvm::Expected<Ranking>(const Problem &)>;

/// A configuration that has, with its variants, at most `options.maxVariants`
/// kernels, which together are the fastest over `expected`. Nothing if no
/// candidate is legal for all sizes.
std::optional<Config>
chooseVariants(const Problem &problem, const SizeBox &expected,
               const History &history, SampleSearch search,
               const TimeModel &model, const SelectionOptions &options);

/// The cost of a configuration, which may have variants, at the typical sizes.
llvm::Expected<Ranking> rankAtTypicalSizes(const Problem &problem,
                                           const Config &config,
                                           const TimeModel &model,
                                           const RankingOptions &options);

} // namespace tilecast

#endif // TILECAST_LIB_SELECTION_VARIANTS_H
