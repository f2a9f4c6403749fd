//===- Guesses.cpp - Typical values for run-time sizes --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::nests;

int64_t nests::guessSize(unsigned count) {
  // About 2^24 iterations in all, and at most 1024 in one loop.
  return int64_t{1} << std::min(24 / std::max(count, 1U), 10U);
}

cost::Argument nests::guessArgument(Type type, int64_t size) {
  if (type.isIntOrIndex())
    return sym::Rational(
        type.isInteger() && type.getIntOrFloatBitWidth() < 16 ? 1 : size);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return {};
  cost::BufferArgument buffer;
  for (int64_t own : memref.getShape())
    buffer.shape.push_back(ShapedType::isStatic(own) ? own : size);
  return buffer;
}

/// The most loops with unknown counts that are nested in each other.
static unsigned getUnknownDepth(Operation *op, Indices &indices) {
  unsigned depth = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      depth = std::max(depth, getUnknownDepth(&inner, indices));
  return depth + llvm::count_if(indices.getDimensions(op),
                                [](const Dimension &dimension) {
                                  return !dimension.getTrips();
                                });
}

/// The least static size that a subscript `counter + c` must stay below, less
/// that `c`.
static std::optional<int64_t> findEnd(const Expr &counter,
                                      ArrayRef<const Access *> accesses) {
  std::optional<int64_t> end;
  for (const Access *access : accesses) {
    if (!access->subscripts)
      continue;
    auto type = cast<MemRefType>(access->memref.getType());
    for (auto [subscript, size] :
         llvm::zip_equal(*access->subscripts, type.getShape()))
      if (ShapedType::isStatic(size))
        if (std::optional<int64_t> own =
                (size - subscript + counter).getInt64())
          end = std::min(end.value_or(*own), *own);
  }
  return end;
}

Guesses::Guesses(Operation *nest, Indices &indices,
                 ArrayRef<const Access *> accesses)
    : indices(indices), defaultSize(guessSize(getUnknownDepth(nest, indices))) {
  SmallVector<Dimension> dimensions;
  DenseSet<Value> counters, inUpperBounds;
  nest->walk([&](Operation *op) {
    for (const Dimension &dimension : indices.getDimensions(op)) {
      dimensions.push_back(dimension);
      counters.insert(dimension.counter);
      for (const sym::Symbol &symbol : dimension.upper.getSymbols())
        inUpperBounds.insert(indices.getValue(symbol));
    }
  });
  auto guess = [&](const sym::Symbol &symbol, int64_t value) {
    if (Value named = indices.getValue(symbol); !counters.contains(named)) {
      int64_t &known = values.try_emplace(named, value).first->second;
      known = std::min(known, value);
    }
  };
  for (const Dimension &dimension : dimensions) {
    for (const sym::Symbol &symbol : dimension.step.getSymbols())
      guess(symbol, 1);
    for (const sym::Symbol &symbol : dimension.lower.getSymbols())
      if (!inUpperBounds.contains(indices.getValue(symbol)))
        guess(symbol, 0);
    // A loop is taken to cover the arrays that it indexes.
    Expr offset = dimension.upper.getConstantTerm();
    Expr variable = dimension.upper - offset;
    const sym::Atom *atom = variable.getAtom();
    if (!atom || atom->getKind() != sym::AtomKind::Symbol)
      continue;
    if (auto end = findEnd(indices.getSymbol(dimension.counter), accesses))
      guess(*atom, (*end - offset).getInt64().value_or(defaultSize));
  }
}

int64_t Guesses::get(Value value) {
  if (auto found = values.find(value); found != values.end())
    return found->second;
  int64_t guess = defaultSize;
  if (auto argument = dyn_cast<BlockArgument>(value))
    for (const Dimension &dimension :
         indices.getDimensions(argument.getOwner()->getParentOp()))
      if (dimension.counter == value)
        guess = get(dimension.lower +
                    sym::floorDiv(dimension.upper - dimension.lower,
                                  2 * dimension.step) *
                        dimension.step);
  return values[value] = guess;
}

int64_t Guesses::get(const Expr &expr) {
  return expr
      .substitute([&](const sym::Symbol &symbol) {
        return std::optional<Expr>(get(indices.getValue(symbol)));
      })
      .getInt64()
      .value_or(INT64_MAX);
}

int64_t Guesses::getTrips(const Expr &span, const Expr &step) {
  return std::max<int64_t>(get(sym::ceilDiv(span, step)), 1);
}

cost::Argument Guesses::getArgument(Value value) {
  if (value.getType().isIndex())
    return sym::Rational(get(indices.get(value)));
  return guessArgument(value.getType(), defaultSize);
}
