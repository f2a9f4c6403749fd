//===- Kernel.h - The parts of a contraction's kernel ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In outline, for one thread:
//
//   fetch step 0's tiles into registers, and stash them in shared memory
//   fetch step 1's
//   for each step t along K:
//     add the products of the stashed tiles to the sums in registers
//     stash step t + 1's in the other stage
//     fetch step t + 2's, and wait for the block
//   add up the threads' parts, if they split the reduction
//   add the initial values, apply the epilogue, and store
//
// No edge puts a guard on the products. Rows and columns past the end are
// clamped to the last one, and their sums are never stored. The tile that K
// does not fill comes first.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_CONTRACTION_KERNEL_H
#define TILECAST_LIB_CODEGEN_CONTRACTION_KERNEL_H

#include "../PlanBuilder.h"
#include "Schedule.h"

namespace tilecast::contraction {

using plan::Bound;
using plan::ValueId;
using plan::Values;

/// Within a block's tile, by dimension.
using Position = std::array<Expr, 3>;

/// Takes the digits of a number, least significant first.
class Digits {
public:
  explicit Digits(Expr number) : number(std::move(number)) {}

  Expr take(const Expr &base) {
    Expr digit = sym::mod(getRest(), base);
    weight *= base;
    return digit;
  }
  Expr getRest() const { return sym::floorDiv(number, weight); }

private:
  Expr number;
  Expr weight = 1;
};

/// Neighbouring elements of a block's tile that one thread moves together.
struct Chunk {
  Position position;
  /// False for the threads that are left over.
  Bound exists;
};

/// Neighbouring sums along N, in one vector.
struct Strip : Chunk {
  ValueId sums = 0;
};

/// A block's work, and the plan that is being written for it.
struct Kernel {
  Kernel(const Contraction &contraction, const Schedule &schedule,
         const Target &target, plan::Plan &plan);

  Expr getNumTiles(unsigned dimension) const;
  /// Whether the last tile along `dimension` may hang over the end.
  bool isRagged(unsigned dimension) const;
  /// Shares out a tile among the block's threads: `run` neighbours take `width`
  /// steps along `fast` each.
  std::vector<Chunk> divideTile(unsigned fast, unsigned slow, int64_t width,
                                int64_t run) const;

  plan::Address getAddress(const Access &access, const Point &point);
  /// The widest access that `width` steps of `access` along `dimension` can be
  /// made of.
  int64_t getWidth(const Access &access, unsigned dimension,
                   int64_t width) const;
  /// Loads `width` steps of `read` along `dimension`; or one scalar, if that
  /// does not move it.
  ValueId load(const Access &read, const Point &point, unsigned dimension,
               int64_t width);
  /// The scalars of `roots` in one lane of what `getLeaf` gives: a vector, or a
  /// scalar for all lanes.
  Values evaluateLane(llvm::ArrayRef<NodeId> roots, const Point &point,
                      unsigned lane,
                      llvm::function_ref<ValueId(NodeId)> getLeaf);
  /// The vectors of `roots` for `width` steps along `dimension`.
  Values evaluate(llvm::ArrayRef<NodeId> roots, const Point &point,
                  unsigned dimension, int64_t width,
                  llvm::function_ref<ValueId(NodeId)> getLeaf);

  const Contraction &contraction;
  const Problem &problem;
  const Schedule &schedule;
  plan::Builder b;
  /// The first point of the block's tile, with 0 for K.
  Point origin;
  /// Which of the blocks that split the reduction this is.
  Expr share;

private:
  struct KnownAddress {
    const Access *access;
    Position position;
    plan::Address address;
  };
  /// Most addresses are a constant away from an earlier one.
  std::vector<KnownAddress> knownAddresses;
};

/// Copies the factors' tiles to shared memory, by way of registers.
class Stager {
public:
  explicit Stager(Kernel &kernel);

  /// Copies the first stage, which holds `depth` values of K from `firstK` on
  /// and then padding.
  void copyFirst(const Expr &firstK, const Expr &depth);
  /// Loads what the thread needs of the whole tiles from `firstK` on.
  Values fetch(const Expr &firstK);
  /// Computes the factors from that, and stores them.
  void stash(llvm::ArrayRef<ValueId> fetched, const Expr &firstK,
             const Expr &stage);

  /// Where `position` of the factor along `side` is.
  plan::Address getAddress(unsigned side, const Expr &stage,
                           const Position &position) const;

private:
  /// A chunk of a factor's tile.
  struct Copy : Chunk {
    unsigned side = M;
    /// In the problem, but with K from the start of the tile.
    Point point;
    /// In the first stage.
    plan::Address address;
  };

  Values fetch(const Copy &copy, const Expr &firstK);
  ValueId evaluate(const Copy &copy, const Expr &firstK,
                   llvm::ArrayRef<ValueId> fetched);
  void store(const Copy &copy, ValueId value, const Expr &stageStart);
  ValueId getPadding(unsigned side);

  Kernel &kernel;
  std::array<unsigned, 2> buffers{};
  std::vector<Copy> copies;
};

/// A thread's sums over its part of its block's share of K.
struct Sums {
  std::vector<Strip> strips;
  Expr part;
};

/// Ends with a barrier if threads split the reduction, after which shared
/// memory is free.
Sums buildMainLoop(Kernel &kernel);

/// Makes the problem's writes.
void buildEpilogue(Kernel &kernel, Sums sums);

} // namespace tilecast::contraction

#endif // TILECAST_LIB_CODEGEN_CONTRACTION_KERNEL_H
