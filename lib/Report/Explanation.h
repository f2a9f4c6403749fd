//===- Explanation.h - The facts that explain a selection -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The table, the JSON and the remarks all say these.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_REPORT_EXPLANATION_H
#define TILECAST_LIB_REPORT_EXPLANATION_H

#include "tilecast/Report/SelectionReport.h"
#include "tilecast/Selection/Rejections.h"

namespace tilecast::explanation {

/// Of the function around `op`; empty if there is none.
llvm::StringRef getFunctionName(mlir::Operation *op);

/// "linalg.add (line 7)".
std::string describe(mlir::Operation *op);
std::string describe(llvm::ArrayRef<mlir::Operation *> ops);

/// The configuration as a pattern of `only`.
std::string describe(const Config &config);

/// Its bottleneck, occupancy, registers and waves.
std::string describe(const Prediction &prediction, const Target &target);

/// What was decided, with the two times or the obstacle.
std::string describe(const FusionDecision &fusion);

/// That of its longest launch.
const Prediction &getMainPrediction(const Candidate &candidate);

std::string explainLoss(const Candidate &loser, const Candidate &winner);

} // namespace tilecast::explanation

#endif // TILECAST_LIB_REPORT_EXPLANATION_H
