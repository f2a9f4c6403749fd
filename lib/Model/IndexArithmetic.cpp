//===- IndexArithmetic.cpp - The cost of addresses and conditions ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Indices are 64 bits wide, so most of their operations take two instructions
// or more. Each distinct part of an expression is paid for once, in the
// innermost loop in which it changes. A constant offset is free, and a pointer
// that moves steadily costs one addition for each step.
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Hashing.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;
using sym::AtomKind;
using sym::Expr;

namespace {
class IndexCoster {
public:
  explicit IndexCoster(Program &program)
      : program(program),
        indexWords(hasNarrowIndices(program.signature) ? 1 : 2) {}
  void run();

private:
  void chargeAddress(const MemoryAccess &access);
  void chargeRegion(unsigned id);
  void charge(const Expr &expr, unsigned region, double words);
  void charge(const sym::Atom &atom, unsigned region, double words);
  void add(unsigned region, const Usage &usage, double latencyCycles);
  template <typename ExprOrAtom>
  unsigned findHome(const ExprOrAtom &expr, unsigned region) const;
  bool isNew(hash_code part, unsigned home) {
    return seen.insert(hash_combine(part, program.regions[home].sequence) >> 1)
        .second;
  }
  const sym::Symbol &getCounter(unsigned region) const {
    return *program.formulas.getSymbol(program.regions[region].slot);
  }

  Program &program;
  /// The registers that one index takes.
  double indexWords;
  DenseSet<uint64_t> seen;
  /// All the index arithmetic of each region.
  std::map<unsigned, Instruction> sums;
};
} // namespace

void IndexCoster::add(unsigned region, const Usage &usage,
                      double latencyCycles) {
  Instruction &sum = sums[region];
  sum.region = region;
  sum.usage.add(usage);
  sum.latencyCycles += latencyCycles;
}

/// The region that computes `expr` for a use in `region`.
template <typename ExprOrAtom>
unsigned IndexCoster::findHome(const ExprOrAtom &expr, unsigned region) const {
  if (expr.dependsOn(sym::SymbolKind::Data))
    return region;
  for (;;) {
    unsigned loop = program.sequences[program.regions[region].sequence].region;
    if (loop == 0 || expr.dependsOn(getCounter(loop)))
      return region;
    region = program.regions[loop].parent;
  }
}

void IndexCoster::charge(const sym::Atom &atom, unsigned region, double words) {
  if (atom.getKind() == AtomKind::Symbol) {
    // Arguments are operands in constant memory; ids must be read.
    if (atom.getSymbolKind() == sym::SymbolKind::Index &&
        isNew(atom.getHash(), 0))
      add(0, {1}, 0);
    return;
  }
  unsigned home = findHome(atom, region);
  ArrayRef<Expr> operands = atom.getOperands();
  if (!isNew(atom.getHash(), home))
    return;
  for (const Expr &operand : operands)
    charge(operand, home, words);
  // What comes from thread ids alone is known to fit a word.
  if (operands[0].getRange().isWithin({-(1 << 20), 1 << 20}))
    words = 1;

  if (atom.getKind() != AtomKind::FloorDiv && atom.getKind() != AtomKind::Mod) {
    bool selects =
        atom.getKind() == AtomKind::Min || atom.getKind() == AtomKind::Max;
    add(home, Usage::ofInteger(selects ? 2 * words : words), 0);
    return;
  }
  std::optional<int64_t> divisor = operands[1].getInt64();
  if (divisor && operands[0].getRange().isWithin({0, UINT32_MAX}))
    words = 1;
  if (divisor && isPowerOf2_64(*divisor))
    add(home, Usage::ofInteger(words), 0);
  else if (!isNew(hash_combine(operands[0].getHash(), operands[1].getHash()),
                  home))
    add(home, Usage::ofInteger(2 * words), 0);
  else if (divisor)
    add(home, Usage::ofInteger(words == 1 ? 3 : 10), 15);
  else if (indexWords == 1 && home != findHome(operands[1], home))
    // Without a test for wide operands, the reciprocal can leave the loop.
    add(home, Usage::ofInteger(10), 40);
  else
    add(home, {/*issue=*/28, 0, 0, /*integer=*/21, /*special=*/3}, 140);
}

void IndexCoster::charge(const Expr &expr, unsigned region, double words) {
  for (const sym::Term &term : expr.getTerms()) {
    hash_code hash = hash_value(term.coefficient.getInt64().value_or(0) == 1);
    // The product is computed where its last factor is.
    unsigned home = 0;
    for (const sym::Atom &factor : term.factors) {
      charge(factor, region, words);
      hash = hash_combine(hash, factor.getHash());
      home = std::max(home, findHome(factor, region));
    }
    // A multiple of a counter is folded into what it is added to.
    unsigned loop = program.sequences[program.regions[home].sequence].region;
    if (loop != 0 && is_contained(term.factors, getCounter(loop)))
      continue;
    if (isNew(hash, home))
      add(home, Usage::ofInteger(term.factors.size() > 1 ? 1.5 * words : 1), 0);
  }
}

void IndexCoster::chargeAddress(const MemoryAccess &access) {
  const Address &address = access.address;
  const Expr &varying = program.formulas[address.varying].expr;
  unsigned home = findHome(varying, access.region);
  if (!isNew(hash_combine(access.isGlobal() ? address.buffer : none,
                          address.varying, address.uniform),
             home))
    return;
  double words = access.isGlobal() ? 2 : 1;
  charge(varying, access.region, std::min(words, indexWords));
  charge(program.formulas[address.uniform].expr, access.region,
         std::min(words, indexWords));

  // Interleaved runs share a pointer if they are a constant apart.
  const Sequence &sequence = program.sequences[program.regions[home].sequence];
  if (sequence.interleave.most > 1 &&
      any_of(varying.getTerms(), [&](const sym::Term &term) {
        return term.factors.size() == 1 &&
               term.factors[0] == getCounter(sequence.region);
      }))
    words /= sequence.interleave.most;
  add(home, Usage::ofInteger(words), 0);
}

void IndexCoster::chargeRegion(unsigned id) {
  const Region &region = program.regions[id];
  const Expr &expr = program.formulas[region.formula].expr;
  if (region.kind != Region::Kind::Loop) {
    charge(expr, region.parent, indexWords);
    return;
  }
  // The count is never computed, unless it is to find the runs left over.
  double interleave = program.sequences[region.sequence].interleave.most;
  if (!expr.isConstant())
    add(region.parent, Usage::ofInteger(indexWords * (interleave > 1 ? 10 : 3)),
        interleave > 1 ? 60 : 20);
  Usage latch = Usage::ofInteger(expr.isConstant() ? 2 : 2 * indexWords);
  latch.issue += 1;
  latch.branches = 1;
  Usage share;
  share.add(latch, 1 / interleave);
  add(id, share, 12 / interleave);
}

void IndexCoster::run() {
  add(0, {/*issue=*/4}, 0);
  for (unsigned id = 1; id < program.regions.size(); ++id)
    chargeRegion(id);
  for (const MemoryAccess &access : program.accesses)
    if (access.repeats != 0 && !access.isOpaque)
      chargeAddress(access);

  std::vector<std::vector<Instruction>> prologues(program.sequences.size());
  for (auto &[region, sum] : sums) {
    sum.opcode = Opcode::Index;
    sum.usage.index = sum.usage.integer;
    prologues[program.regions[region].sequence].push_back(std::move(sum));
  }
  for (auto [sequence, prologue] : zip(program.sequences, prologues))
    sequence.instructions.insert(sequence.instructions.begin(),
                                 prologue.begin(), prologue.end());
}

void model::addIndexArithmetic(Program &program) { IndexCoster(program).run(); }
