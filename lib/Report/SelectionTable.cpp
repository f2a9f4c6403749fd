//===- SelectionTable.cpp - Selections as tables --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Explanation.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::explanation;

using Row = SmallVector<std::string>;

/// The last `numNumbers` columns are aligned to the right.
static void printRows(raw_ostream &os, ArrayRef<Row> rows, size_t numNumbers) {
  SmallVector<size_t> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : zip_equal(widths, row))
      width = std::max(width, cell.size());
  for (const Row &row : rows) {
    std::string line;
    for (auto [column, cell] : enumerate(row)) {
      std::string padding(widths[column] - cell.size(), ' ');
      line += "  ";
      line +=
          column + numNumbers < row.size() ? cell + padding : padding + cell;
    }
    os << StringRef(line).rtrim() << '\n';
  }
}

static std::string joinSizes(ArrayRef<int64_t> sizes) {
  return sizes.empty() ? "default" : interleaved(sizes, "x").str();
}

static std::string describeOtherFields(Config config) {
  config.block = config.thread = {};
  config.group.reset();
  config.variants.clear();
  return describe(config);
}

/// A row for each launch of each candidate.
static void printCandidates(raw_ostream &os, ArrayRef<Candidate> candidates) {
  std::vector<Row> rows = {{"#", "block tile", "thread tile", "other", "grid",
                            "threads", "shared bytes", "time (us)"}};
  for (auto [index, candidate] : enumerate(candidates)) {
    Row row = {utostr(index + 1), joinSizes(candidate.config.block),
               joinSizes(candidate.config.thread),
               describeOtherFields(candidate.config)};
    std::string time = formatv("{0:F2}", candidate.timeUs);
    for (const Resources &launch : candidate.launches) {
      row.append({joinSizes(launch.grid), itostr(launch.threads),
                  itostr(launch.sharedBytes), std::exchange(time, "")});
      rows.push_back(std::exchange(row, {"", "", "", ""}));
    }
  }
  printRows(os, rows, /*numNumbers=*/3);
}

/// A row for each kernel, in the order that they are tried.
static void printVariants(raw_ostream &os, const Candidate &candidate) {
  std::vector<Row> rows = {{"block tile", "thread tile", "other", "applies"}};
  auto addRow = [&](const Config &config, std::string condition) {
    rows.push_back({joinSizes(config.block), joinSizes(config.thread),
                    describeOtherFields(config), std::move(condition)});
  };
  for (const Variant &variant : candidate.config.variants) {
    std::string condition;
    raw_string_ostream stream(condition);
    printCondition(stream, variant);
    addRow(variant.config, condition.empty() ? "always" : condition);
  }
  addRow(candidate.config, "otherwise");
  printRows(os, rows, /*numNumbers=*/0);
  os << formatv("  at typical sizes: {0:F2} us\n", candidate.timeUs);
}

static void printExplanation(raw_ostream &os, const Decision &decision,
                             const Target &target) {
  ArrayRef<Candidate> best = decision.ranking.best;
  const Candidate &winner = best.front();
  for (auto [index, prediction] : enumerate(winner.predictions)) {
    os << "  #1";
    if (winner.predictions.size() > 1)
      os << formatv(", launch {0} ({1:F2} us),", index + 1, prediction.timeUs);
    os << " is " << describe(prediction, target) << '\n';
  }
  for (auto [index, loser] : drop_begin(enumerate(best)))
    os << "  #" << index + 1 << " loses, " << explainLoss(loser, winner)
       << '\n';
  for (const RejectionGroup &group : groupRejections(decision.ranking))
    os << formatv("  {0} {1}, such as {2}:\n      {3}\n", group.count,
                  group.getCause(), describe(group.example->config),
                  group.getReason());
  for (const FusionDecision &fusion : decision.fusions)
    os << "  " << describe(fusion) << '\n';
}

void tilecast::printTable(raw_ostream &os, ArrayRef<Decision> decisions,
                          const TimeModel &model,
                          const SelectionReportOptions &options) {
  if (decisions.empty())
    os << "There is no linalg op or loop nest to tile.\n";
  for (const Decision &decision : decisions) {
    if (decision.fusedInto)
      continue;
    os << '@' << getFunctionName(decision.op) << ": " << describe(decision.op);
    for (auto [index, op] : enumerate(decision.fused))
      os << (index == 0 ? " with " : ", ") << op->getName();
    if (!decision.isSelected()) {
      os << " is declined: " << decision.reason << '\n';
      continue;
    }
    if (decision.isGiven)
      os << ", as configured";
    else
      os << ", best of " << decision.ranking.numLegal << " candidates";
    os << " on " << model.getTarget().name
       << (model.isCalibrated() ? "\n" : " (uncalibrated)\n");
    if (decision.config.variants.empty())
      printCandidates(os, decision.ranking.best);
    else
      printVariants(os, decision.ranking.best.front());
    if (size_t count = decision.ranking.numMeasuredSamples)
      os << formatv("  the tuning log has winners for {0} of its samples\n",
                    count);
    if (const auto &measured = decision.ranking.best.front().measured)
      os << formatv(
          "  #1 is the tuning log's winner: it took {0:F2} us at {1}\n",
          measured->timeUs,
          measured->isExact ? "these sizes" : joinSizes(measured->sizes));
    if (options.explain)
      printExplanation(os, decision, model.getTarget());
  }
}
