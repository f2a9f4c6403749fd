//===- Problem.h - What a kernel has to compute ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A problem is all that a kernel depends on, of one op or of several that are
// fused: some loops, and a graph of scalar values that says what is written at
// each of their points. `relu(a * b + bias)` is
//
//   loops:  m, n, and the reduction k
//   %0 = read 0 at 64*m + k          %4 = reduce addf from %3, of %2
//   %1 = read 1 at 32*k + n          %5 = read 2 at n
//   %2 = mulf %0, %1                 %6 = addf %4, %5
//   %3 = constant 0.0                %7 = maximumf %6, %3
//   write %7 to 3 at 32*m + n
//
// Operands are flat: strides and indexing maps are both in the offsets.
//
// A generator may rely on the following, which matching proves.
// - Every extent is at least 1.
// - Every offset is in bounds at every point of the loops, and only there.
//   Likewise the graph may be evaluated only on values read at such a point:
//   on others it may divide by zero.
// - An element is written for one point only. If it is read too, then by the
//   same offset, so a thread is safe if it reads a point before it writes it.
// - Nothing but the offsets and the `Index` nodes depends on the loops.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_PROBLEM_H
#define TILECAST_CODEGEN_PROBLEM_H

#include "mlir/IR/Operation.h"
#include "tilecast/Codegen/Arithmetic.h"

namespace tilecast {

using sym::Expr;

/// One of a kernel's arguments.
struct Operand {
  /// Of its elements; or its own, if it has no span.
  mlir::Type type;
  /// How many elements lie between its first and its last, both included.
  /// Unset for a value that is passed as it is: a scalar, or a buffer that an
  /// op in the body indexes by itself.
  std::optional<Expr> span;
  /// Of the first element from the memref's base, in elements.
  Expr offset;
  /// What is proven of the first element's address, in bytes.
  int64_t alignment = 1;
  /// The same of the base.
  int64_t baseAlignment = 1;

  /// Derives `alignment` from the base's and the offset.
  void updateAlignment();
};

/// An element of an operand.
struct Element {
  unsigned operand = 0;
  /// From the operand's first element, in terms of the loops' indices.
  Expr offset;

  bool operator==(const Element &other) const {
    return operand == other.operand && offset == other.offset;
  }
};

/// An op of a linalg body, which the kernel gets a copy of.
struct BodyOp {
  mlir::Operation *op = nullptr;
  /// The values that it and its regions use, one for each operand of its node.
  llvm::SmallVector<mlir::Value, 3> inputs;
  llvm::SmallVector<cost::Work, 1> work;
};

/// An index into `Problem::nodes`.
using NodeId = unsigned;
using NodeIds = llvm::SmallVector<NodeId, 4>;

/// A scalar value.
struct Node {
  enum class Kind : uint8_t {
    Constant,   ///< `constant`.
    Argument,   ///< The operand `element.operand`, which has no span.
    Index,      ///< `element.offset`, as an `index`.
    Read,       ///< What `element` holds.
    Arithmetic, ///< `arithmetic` of the operands.
    Body,       ///< Result `position` of `body` on the operands.
    /// Operand 0 combined by `arithmetic` with operand 1 at every point of the
    /// reduction loops, in any order. Operand 0 does not depend on those loops.
    /// Operand 1 may use an earlier `Reduce`, as in a softmax.
    Reduce,
    /// Operand 0, replaced by operand 1 at every point of the reduction loops,
    /// in their order. A problem has either these or `Reduce` nodes, and they
    /// all advance together.
    Fold,
    /// The value so far of the `Fold` that has the same `position`.
    Carried,
  };

  Kind kind = Kind::Constant;
  mlir::Type type;
  /// Earlier nodes.
  NodeIds operands;
  mlir::Attribute constant;
  Element element;
  Arithmetic arithmetic = Arithmetic::AddF;
  std::shared_ptr<const BodyOp> body;
  unsigned position = 0;

  bool isReduction() const {
    return kind == Kind::Reduce || kind == Kind::Fold;
  }
  /// Whether the generator gives its value, and `Builder::evaluate` does not.
  bool isLeaf() const {
    return kind == Kind::Read || kind == Kind::Carried || isReduction();
  }
};

/// A position along each loop of a problem.
using Point = llvm::SmallVector<Expr, 4>;
/// Some of a problem's loops, outermost first.
using Loops = llvm::SmallVector<unsigned, 4>;

struct Problem {
  struct Loop {
    /// Runs from 0 to `extent - 1`. It occurs nowhere if the extent is 1.
    sym::Symbol index;
    Expr extent;
    bool isReduction = false;
  };

  /// Is made once for each point of the parallel loops; or for each point of
  /// all loops, if its offset depends on a reduction loop, as in a softmax.
  struct Write {
    Element element;
    NodeId value = 0;
  };

  /// A size, stride or offset that is known only at run time.
  struct Parameter : cost::Parameter {
    /// The value to plan for. The kernel must be right for any.
    int64_t typical = 1;
    /// If set, what that value is computed from: the parameters before it.
    std::optional<Expr> follows;
  };

  /// Those of the op that has the tiles, in its order; never empty.
  llvm::SmallVector<Loop, 4> loops;
  llvm::SmallVector<Operand, 4> operands;
  /// Each is used, directly or not, by a write.
  std::vector<Node> nodes;
  llvm::SmallVector<Write, 1> writes;
  std::vector<Parameter> parameters;

  /// Appends a loop, and returns its position as an expression.
  Expr addLoop(const Expr &extent, bool isReduction);
  /// Returns an equal node if there is one.
  NodeId addNode(Node node);
  /// Drops the nodes that no write uses, and renumbers the others.
  void removeDeadNodes();

  /// `expr` with each parameter at its typical value; it has no other symbols.
  int64_t getTypical(const Expr &expr) const;
  /// `expr`, which is in terms of the loops' indices, at `point`.
  Expr at(const Expr &expr, llvm::ArrayRef<Expr> point) const;
  bool dependsOnLoop(const Expr &expr, unsigned loop) const {
    return expr.dependsOn(loops[loop].index);
  }
  /// Whether the node's value changes along `loop`. That of a reduction does
  /// not, along the reduction loops.
  bool dependsOnLoop(NodeId node, unsigned loop) const;

  /// The `Reduce` or `Fold` nodes, in order.
  NodeIds getReductions() const;
  /// The nodes that `roots` are computed from, themselves included, in order.
  /// The search stops at leaves.
  NodeIds getSlice(llvm::ArrayRef<NodeId> roots) const;
  /// The leaves among those.
  NodeIds getLeaves(llvm::ArrayRef<NodeId> roots) const;

  /// By how much `offset` changes for each step of `loop`, if that is the same
  /// everywhere.
  std::optional<Expr> getStride(const Expr &offset, unsigned loop) const;
  /// The greatest power of two `w`, up to `getMaxWidth` of its type, for which
  /// the `w` steps of `loop` from any multiple of `w` are one aligned access to
  /// `element`. It divides the loop's extent.
  int64_t getAccessWidth(const Element &element, unsigned loop) const;

  /// Whether `inner` can run on into `outer` without a division: every offset
  /// and index takes the two as one loop, `outer * extent(inner) + inner`.
  bool areContiguous(unsigned outer, unsigned inner) const;
  /// The same problem with one loop for each of `groups`, which counts through
  /// the group's loops with the last one fastest. An empty group gives a
  /// parallel loop of one iteration. A loop whose extent is not 1 is in exactly
  /// one group, with loops of its own kind. Nodes keep their numbers.
  ///
  /// Where the loops are not contiguous, offsets get divisions: this is how a
  /// convolution becomes a matmul.
  Problem mergeLoops(llvm::ArrayRef<Loops> groups) const;

  /// Prints all that a kernel depends on but the values of constants, so that
  /// two problems with the same text have the same candidates at the same cost.
  void print(llvm::raw_ostream &os) const;
  std::string str() const;
};

/// The greatest number that `expr` is visibly a multiple of; 0 for zero.
int64_t getKnownMultiple(const Expr &expr);

} // namespace tilecast

#endif // TILECAST_CODEGEN_PROBLEM_H
