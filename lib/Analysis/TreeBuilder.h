//===- TreeBuilder.h - The cost tree under construction -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_ANALYSIS_TREEBUILDER_H
#define TILECAST_LIB_ANALYSIS_TREEBUILDER_H

#include "mlir/IR/Operation.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Symbolic/Accumulator.h"
#include "llvm/ADT/StringMap.h"

namespace tilecast::analysis {

using sym::Expr;
using sym::Rational;
using sym::SymbolKind;

/// The assumptions that an integer's expression rests on; 0 for none. They
/// reach the tree only if the integer comes to decide a count, so an overflow
/// in a hash or an address leaves the counts exact.
using Premise = unsigned;

inline bool hasData(const Expr &expr) {
  return expr.dependsOn(SymbolKind::Data);
}

/// What `tilecast.expected_taken` on an op says of one of its branches.
enum class Hint : uint8_t { ThisSide, OtherSide, Nothing };

/// Owns the tree, its symbols, and the place where the next item goes. It knows
/// nothing of what ops mean.
class TreeBuilder {
public:
  cost::Kernel &getKernel() { return result.tree; }
  cost::Body &getBody() { return *body; }
  KernelCost finish();

  cost::SourceLocation locate(mlir::Operation *op);

  /// Reports the first error only.
  void fail(mlir::Operation *op, const llvm::Twine &message);
  bool hasFailed() const { return failed; }
  /// Runs `walk` one level deeper, unless that passes the limit of nesting.
  void descend(mlir::Operation *op, llvm::function_ref<void()> walk);

  //===--------------------------------------------------------------------===//
  // Symbols
  //===--------------------------------------------------------------------===//

  /// Adds `parameter`, unless there is one of its name.
  Expr addParameter(const cost::Parameter &parameter);
  /// Adds `unknown`, unless there is one of its name.
  sym::Symbol addUnknown(const cost::Unknown &unknown);
  Expr makeData(sym::Range range);
  /// The symbol for the cycles of something whose cost is unknown.
  sym::Symbol getUnknownCycles(mlir::Operation *op, const llvm::Twine &name,
                               const llvm::Twine &reason);
  /// Adds a step of unknown cost, so that no count is exact if it runs.
  void addDoubt(mlir::Operation *op, llvm::StringRef name,
                llvm::StringRef reason);
  /// Adds the doubt that `op` may access either of two memory spaces.
  void addUnknownSpace(mlir::Operation *op);
  /// A share that is taken to be 1, which makes counts upper bounds.
  Expr makeUpperBoundChance(mlir::Operation *op, llvm::StringRef reason);
  /// The count of a loop that data ends, from `least` to `most` trips.
  Expr makeUnknownTrips(mlir::Operation *op, const cost::Loop &loop,
                        int64_t least, const std::optional<Expr> &most);

  //===--------------------------------------------------------------------===//
  // Premises
  //===--------------------------------------------------------------------===//

  /// Starts collecting the premises of what `op` reads.
  void beginOp(mlir::Operation *op);
  mlir::Operation *getOp() const { return currentOp; }
  void rely(Premise premise);
  void assume(const Expr &value, sym::Range range);
  /// Returns `value`, assuming that it is at least 1.
  Expr assumePositive(const Expr &value);
  /// Everything relied on or assumed since `beginOp`.
  Premise getPremise();
  /// Makes all that a premise of the tree.
  void commitPremises();
  /// Runs `evaluate` for another op, which is in host code if `isHost`, and
  /// then goes on with the current one.
  void interrupt(bool isHost, llvm::function_ref<void()> evaluate);

  //===--------------------------------------------------------------------===//
  // Nesting
  //===--------------------------------------------------------------------===//

  /// A loop with no count yet. It gets an id if `isNumbered`.
  cost::Loop makeLoop(mlir::Operation *op, bool isNumbered = true);
  /// A loop of `count` trips, which may be negative or depend on data.
  cost::Loop makeCountedLoop(mlir::Operation *op, const Expr &count,
                             bool isNumbered = true);
  /// Directs what `walk` adds into `loop`, whose count `walk` may set.
  void fillLoop(mlir::Operation *op, cost::Loop &loop,
                llvm::function_ref<void()> walk);

  /// A branch on `condition`. Its part that depends on data becomes a chance
  /// with the default `share`; a `share` of 1 makes that an upper bound.
  cost::Branch makeBranch(mlir::Operation *op, const Expr &condition,
                          const Rational &share = Rational(1) / 2,
                          Hint hint = Hint::ThisSide);
  /// The conditions of a switch's cases, and last that of its default.
  llvm::SmallVector<Expr> getCaseConditions(mlir::Operation *op,
                                            const Expr &selector,
                                            llvm::ArrayRef<Expr> values);
  /// Whether `op` has the hint `name` for `expr`, which a launch could only
  /// tell through `values`. The hint then wins.
  bool prefersHint(mlir::Operation *op, llvm::StringRef name, const Expr &expr);
  /// Directs what `walk` adds into one side of `branch`.
  void fillBranch(mlir::Operation *op, cost::Branch &branch, bool isTaken,
                  llvm::function_ref<void()> walk);

  void add(cost::Item item);
  /// Adds a step without work that combines `operands` into one value.
  std::optional<cost::ValueId> combine(llvm::ArrayRef<cost::ValueId> operands,
                                       unsigned bits);

private:
  /// One loop or guard around the current place. They form a tree.
  struct Scope {
    unsigned parent = 0;
    std::optional<sym::Iteration> loop;
    Expr guard = 1;
  };
  /// An assumption, or the union of other premises.
  struct PremiseNode {
    llvm::SmallVector<Premise, 2> parts;
    Expr value;
    sym::Range range;
    mlir::Operation *op = nullptr;
    unsigned scope = 0;
    bool isCommitted = false;
  };

  void fill(mlir::Operation *op, cost::Body &inner, Scope innerScope,
            llvm::function_ref<void()> walk);
  /// The hint `name` on `op`, which must be a number from 0 to `most`.
  std::optional<Rational> readHint(mlir::Operation *op, llvm::StringRef name,
                                   std::optional<int64_t> most);
  Expr makeChance(mlir::Operation *op, const Rational &share,
                  llvm::StringRef reason, Hint meaning);

  KernelCost result;
  cost::Body *body = &result.tree.body;
  llvm::StringMap<unsigned> files;
  llvm::StringMap<sym::Symbol> symbols;
  unsigned numData = 0;
  unsigned numChances = 0;
  unsigned numInnerLoops = 0;

  std::vector<Scope> scopes{1};
  unsigned scope = 0;
  unsigned depth = 0;
  /// How many enclosing branches depend both on ids and on data.
  unsigned mixedDepth = 0;
  bool failed = false;

  mlir::Operation *currentOp = nullptr;
  std::vector<PremiseNode> premises{1};
  llvm::SmallVector<Premise> pending;
};

} // namespace tilecast::analysis

#endif // TILECAST_LIB_ANALYSIS_TREEBUILDER_H
