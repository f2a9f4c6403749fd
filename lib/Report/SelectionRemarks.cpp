//===- SelectionRemarks.cpp - Selections as optimization remarks ----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Explanation.h"

#include "mlir/IR/Remarks.h"
#include "tilecast/Report/Prediction.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::explanation;
using remark::metric;

/// A remark refers to its names, which must outlive it: the context has that of
/// the function, and the others are literals.
static remark::RemarkOpts getOptions(StringLiteral name, Operation *op) {
  return remark::RemarkOpts::name(name)
      .category("tilecast")
      .function(getFunctionName(op));
}

static remark::detail::LazyTextBuild number(StringRef key, double value) {
  return metric(key, llvm::formatv("{0:F2}", value).str());
}

static remark::detail::LazyTextBuild name(StringRef key, Operation *op) {
  return metric(key, op->getName().getStringRef());
}

static void explainKernel(const Decision &decision, const Target &target) {
  Operation *op = decision.op;
  const Ranking &ranking = decision.ranking;
  const Candidate &winner = ranking.best.front();
  const Prediction &prediction = getMainPrediction(winner);
  remark::passed(op->getLoc(), getOptions("Selected", op))
      << name("Op", op) << metric("Config", describe(winner.config))
      << number("TimeUs", winner.timeUs)
      << metric("Bottleneck", prediction.resources.front().name)
      << number("Occupancy", getOccupiedShare(prediction, target))
      << metric("Launches", winner.launches.size())
      << metric("Candidates", ranking.numLegal);
  if (winner.measured)
    remark::passed(op->getLoc(), getOptions("Measured", op))
        << number("TimeUs", winner.measured->timeUs)
        << metric("Exact", winner.measured->isExact);
  for (const Candidate &loser : llvm::drop_begin(ranking.best))
    remark::analysis(op->getLoc(), getOptions("RunnerUp", op))
        << metric("Config", describe(loser.config))
        << number("TimeUs", loser.timeUs)
        << metric("Reason", explainLoss(loser, winner));
  for (const RejectionGroup &group : groupRejections(ranking))
    remark::analysis(op->getLoc(), getOptions("Rejected", op))
        << metric("Cause", group.getCause()) << metric("Count", group.count)
        << metric("Example", describe(group.example->config))
        << metric("Reason", group.getReason());
}

static void explainFusion(const FusionDecision &fusion, Operation *anchor) {
  Location location = fusion.ops.front()->getLoc();
  auto result = fusion.isFused
                    ? remark::passed(location, getOptions("Fused", anchor))
                    : remark::missed(location, getOptions("NotFused", anchor));
  result << metric("Ops", describe(fusion.ops))
         << metric("Into", describe(anchor));
  if (fusion.obstacle.empty())
    result << number("FusedUs", fusion.fusedUs)
           << number("ApartUs", fusion.apartUs);
  else
    result << metric("Reason", fusion.obstacle);
}

bool tilecast::areRemarksWanted(MLIRContext *context) {
  return context->getRemarkEngine() != nullptr;
}

void tilecast::emitRemarks(ArrayRef<Decision> decisions,
                           const TimeModel &model) {
  for (const Decision &decision : decisions) {
    Operation *op = decision.op;
    if (!decision.isSelected())
      remark::missed(op->getLoc(), getOptions("Declined", op))
          << name("Op", op) << metric("Reason", decision.reason);
    else if (!decision.fusedInto)
      explainKernel(decision, model.getTarget());
    for (const FusionDecision &fusion : decision.fusions)
      explainFusion(fusion, op);
  }
}
