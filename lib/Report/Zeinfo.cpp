//===- Zeinfo.cpp - Costs in Intel's zeinfo format ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The format has a list of loop counts, each `factor * symbol + C`, and a list
// of costs: first that outside all loops, then one iteration of each loop. It
// has no branches: their weights are folded into the costs.
//
//===----------------------------------------------------------------------===//

#include "tilecast/Report/CostReport.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;
using namespace tilecast;
using cost::Metric;
using cost::Parameter;
using cost::SummaryNode;
using sym::Expr;
using sym::Rational;

/// `expr` without rounding and without clamps at zero. It keeps its value where
/// the divisions leave no remainder and nothing is negative.
static Expr relax(const Expr &expr) {
  Expr result = expr.getConstantTerm();
  for (const sym::Term &term : expr.getTerms()) {
    Expr product = term.coefficient;
    for (const sym::Atom &atom : term.factors) {
      ArrayRef<Expr> operands = atom.getOperands();
      bool isMax = atom.getKind() == sym::AtomKind::Max;
      if (isMax && (operands[0].isConstant() || operands[1].isConstant())) {
        product *= relax(operands[operands[0].isConstant()]);
      } else if (atom.getKind() == sym::AtomKind::FloorDiv &&
                 operands[1].isConstant()) {
        Expr quotient =
            relax(operands[0]) * (1 / operands[1].getConstantTerm());
        const Rational &constant = quotient.getConstantTerm();
        product *= quotient - constant + constant.floor();
      } else {
        product *= atom;
      }
    }
    result += product;
  }
  return result;
}

static Expr forFirstThread(const Expr &expr) {
  return expr.substitute([](const sym::Symbol &id) -> std::optional<Expr> {
    if (id.getSymbolKind() == sym::SymbolKind::Index)
      return 0;
    return std::nullopt;
  });
}

namespace {
class KernelWriter {
public:
  KernelWriter(const CostReport &report, function_ref<void(const Twine &)> warn)
      : summary(report.summary), argumentsOf(report.argumentsOf),
        warnOfKernel(warn) {}

  void print(raw_ostream &os);

private:
  struct Count {
    Rational factor;
    int symbol = -1;
    Rational constant;
  };
  struct Cost {
    Rational cycles, loaded, stored;
    unsigned loops = 0;
  };

  void addNode(const SummaryNode &node, size_t entry, const Rational &weight);
  Count getCount(const SummaryNode &loop);
  Rational getWeight(const SummaryNode &branch);
  Expr withFallbacks(const Expr &expr) const;
  int32_t toInt32(const Rational &value);
  void warn(const Twine &message) {
    if (warned.insert(message.str()).second)
      warnOfKernel("kernel '" + summary.name + "': " + message);
  }

  const cost::Summary &summary;
  StringRef argumentsOf;
  function_ref<void(const Twine &)> warnOfKernel;
  StringSet<> warned;
  SmallVector<const Parameter *> symbols;
  std::vector<Count> counts;
  std::vector<Cost> costs;
};
} // namespace

Expr KernelWriter::withFallbacks(const Expr &expr) const {
  return expr.substitute([&](const sym::Symbol &symbol) -> std::optional<Expr> {
    for (const cost::Unknown &unknown : summary.unknowns)
      if (unknown.symbol == symbol)
        return unknown.fallback;
    return std::nullopt;
  });
}

KernelWriter::Count KernelWriter::getCount(const SummaryNode &loop) {
  Expr linear = relax(forFirstThread(loop.count));
  ArrayRef<sym::Term> terms = linear.getTerms();
  const auto *parameter = summary.parameters.data();
  const auto *end = parameter + summary.parameters.size();
  if (terms.size() == 1 && terms[0].factors.size() == 1)
    parameter = std::find_if(parameter, end, [&](const Parameter &candidate) {
      return candidate.symbol == terms[0].factors[0] &&
             (candidate.source == Parameter::Source::Argument ||
              candidate.source == Parameter::Source::Loaded);
    });
  else
    parameter = end;

  std::string subject =
      formatv("loop {0} runs {1} times{2}", loop.id, loop.count.str(),
              loop.isPerThread ? " in all" : "");
  if (loop.isPerThread || (!terms.empty() && parameter == end)) {
    warn(subject + ", which is written as unknown and so reads as 0");
    return {};
  }
  if (linear != loop.count)
    warn(subject + ", which is written as " + linear.str());
  Count count{0, -1, linear.getConstantTerm()};
  if (!terms.empty()) {
    if (!is_contained(symbols, parameter))
      symbols.push_back(parameter);
    count.factor = terms[0].coefficient;
    count.symbol = find(symbols, parameter) - symbols.begin();
  }
  double constant = count.constant.toDouble();
  if (count.constant.isInteger() && static_cast<float>(constant) != constant)
    warn(subject + ", which a reader's float will round");
  return count;
}

Rational KernelWriter::getWeight(const SummaryNode &branch) {
  Expr count = withFallbacks(branch.count);
  if (count.isConstant() && !branch.isPerThread)
    return count.getConstantTerm();
  // As Intel's compiler does: a divergent branch costs its whole body, and a
  // uniform one half of it.
  Rational weight = std::max<int64_t>(count.getRange().max.value_or(1), 1);
  if (branch.isPerThread)
    weight = 1;
  else if (!count.dependsOn(sym::SymbolKind::Index))
    weight = weight / 2;
  warn("the branch count " + branch.count.str() + " is written as the weight " +
       weight.str());
  return weight;
}

void KernelWriter::addNode(const SummaryNode &node, size_t entry,
                           const Rational &weight) {
  auto sum = [&](std::initializer_list<Metric> metrics) {
    Expr total;
    for (Metric metric : metrics)
      total += withFallbacks(node.own[metric]);
    if (!total.isConstant())
      warn(
          "a cost that depends on the thread is written as the first thread's");
    return weight * forFirstThread(total).getConstantTerm();
  };
  costs[entry].cycles += sum({Metric::Cycles});
  costs[entry].loaded += sum({Metric::GlobalLoadBytes, Metric::SharedLoadBytes,
                              Metric::PrivateLoadBytes});
  costs[entry].stored +=
      sum({Metric::GlobalStoreBytes, Metric::SharedStoreBytes,
           Metric::PrivateStoreBytes});
  for (const SummaryNode &child : node.children) {
    if (child.kind == SummaryNode::Kind::Branch) {
      addNode(child, entry, weight * getWeight(child));
      continue;
    }
    ++costs[entry].loops;
    counts.push_back(getCount(child));
    costs.emplace_back();
    addNode(child, costs.size() - 1, weight);
  }
}

int32_t KernelWriter::toInt32(const Rational &value) {
  if (value <= INT32_MAX)
    return static_cast<int32_t>(static_cast<int64_t>(value.ceil()));
  warn("the figure " + value.str() + " is cut to the largest of 32 bits");
  return INT32_MAX;
}

void KernelWriter::print(raw_ostream &os) {
  for (const cost::Unknown &unknown : summary.unknowns)
    warn("nothing marks that " + unknown.symbol.getName() +
         " is not known: " + unknown.reason);
  costs.emplace_back();
  addNode(summary.root, 0, 1);
  if (!symbols.empty() && !argumentsOf.empty())
    warn("argNo counts the arguments of @" + argumentsOf +
         ", not the kernel's; outline the kernel first");

  os << "  - name: \"" << yaml::escape(summary.name) << "\"\n";
  if (!symbols.empty())
    os << "    kcm_args_sym:\n";
  for (const Parameter *symbol : symbols) {
    bool isIndirect = symbol->source == Parameter::Source::Loaded;
    // For an indirect symbol, Intel's compiler writes the pointer's size.
    os << "      - argNo: " << symbol->argument << "\n        byteOffset: "
       << (isIndirect ? toInt32(static_cast<int64_t>(symbol->position)) : 0)
       << "\n        sizeInBytes: "
       << (isIndirect ? 8 : divideCeil(symbol->bits, 8))
       << "\n        isInDirect: " << toStringRef(isIndirect) << '\n';
  }
  os << "    kcm_loop_count_exps:" << (counts.empty() ? " []\n" : "\n");
  for (const Count &count : counts)
    os << "      - factor: " << format("%.10g", count.factor.toDouble())
       << "\n        argsym_index: " << count.symbol
       << "\n        C: " << format("%.10g", count.constant.toDouble()) << '\n';
  os << "    Kcm_loop_costs:\n";
  for (const Cost &cost : costs)
    os << "      - cycle: " << toInt32(cost.cycles)
       << "\n        bytes_loaded: " << toInt32(cost.loaded)
       << "\n        bytes_stored: " << toInt32(cost.stored)
       << "\n        num_loops: " << cost.loops << '\n';
}

void tilecast::printZeinfo(raw_ostream &os, ArrayRef<CostReport> reports,
                           function_ref<void(const Twine &)> warn) {
  if (reports.empty()) {
    os << "kernels_cost_info: []\n";
    return;
  }
  warn("zeinfo has one thread's cycles and bytes alone: no launch size, no "
       "flops, and no memory spaces");
  // Warnings come first, so that they do not break into the text.
  std::string text;
  raw_string_ostream kernels(text);
  for (const CostReport &report : reports)
    KernelWriter(report, warn).print(kernels);
  os << "kernels_cost_info:\n" << text;
}
