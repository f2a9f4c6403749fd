//===- PlanBuilder.cpp - Writing a plan -----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanBuilder.h"

using namespace tilecast;
using namespace tilecast::plan;

/// Longer straight-line code no longer fits an instruction cache.
static constexpr int64_t maxUnrolledInstructions = 4096;

cost::Signature Plan::getSignature() const {
  cost::Signature signature;
  llvm::copy(resources.grid, signature.grid.begin());
  signature.block[0] = resources.threads;
  return signature;
}

unsigned Builder::addBuffer(Buffer buffer) {
  plan.buffers.push_back(std::move(buffer));
  return plan.buffers.size() - 1;
}

ValueId Builder::addValue(unsigned width) {
  plan.widths.push_back(width);
  return plan.widths.size() - 1;
}

Values Builder::addValuesLike(const Values &values) {
  Values copies;
  for (ValueId value : values)
    copies.push_back(addValue(getWidth(value)));
  return copies;
}

ValueId Builder::append(Instruction instruction, unsigned resultWidth) {
  ValueId result = addValue(resultWidth);
  instruction.result = result;
  block->statements.emplace_back(std::move(instruction));
  return result;
}

Block Builder::buildBlock(llvm::function_ref<Values()> body) {
  Block nested;
  Block *outer = std::exchange(block, &nested);
  nested.yields = body();
  block = outer;
  return nested;
}

ValueId Builder::constant(float value, unsigned width) {
  Instruction instruction{Opcode::Constant};
  instruction.constant = value;
  return append(std::move(instruction), width);
}

ValueId Builder::load(Address address, unsigned width) {
  return append({Opcode::Load, {}, std::nullopt, std::move(address)}, width);
}

void Builder::store(ValueId value, Address address) {
  block->statements.emplace_back(
      Instruction{Opcode::Store, {value}, std::nullopt, std::move(address)});
}

ValueId Builder::add(ValueId a, ValueId b) {
  return append({Opcode::Add, {a, b}}, getWidth(a));
}

ValueId Builder::fma(ValueId a, ValueId b, ValueId addend) {
  if (getWidth(a) > 1)
    return append({Opcode::Fma, {a, b, addend}}, getWidth(a));
  // `math.fma` would become a call into libdevice, which may be missing.
  Instruction multiply{Opcode::Mul, {a, b}};
  multiply.isRelaxed = true;
  Instruction add{Opcode::Add, {append(std::move(multiply), 1), addend}};
  add.isRelaxed = true;
  return append(std::move(add), 1);
}

ValueId Builder::splat(ValueId scalar, unsigned width) {
  return width == 1 ? scalar : append({Opcode::Splat, {scalar}}, width);
}

ValueId Builder::slice(ValueId value, unsigned first, unsigned width) {
  if (width == getWidth(value))
    return value;
  Values scalars;
  for (unsigned lane = first; lane < first + width; ++lane) {
    Instruction extract{Opcode::Extract, {value}};
    extract.lane = lane;
    scalars.push_back(append(std::move(extract), 1));
  }
  return concatenate(scalars);
}

ValueId Builder::concatenate(llvm::ArrayRef<ValueId> pieces) {
  if (pieces.size() == 1)
    return pieces.front();
  Values scalars;
  for (ValueId piece : pieces)
    for (unsigned lane = 0; lane < getWidth(piece); ++lane)
      scalars.push_back(slice(piece, lane, 1));
  return append({Opcode::Pack, scalars}, scalars.size());
}

void Builder::barrier() {
  block->statements.emplace_back(Instruction{Opcode::Barrier});
}

Values Builder::loop(int64_t count, const Values &initial, LoopBody body) {
  if (count < 2)
    return count == 1 ? body(0, initial) : initial;
  Loop loop{sym::getSymbol("i" + std::to_string(numLoops++),
                           sym::SymbolKind::Index, {0, count - 1}),
            count};
  loop.initial = initial;
  loop.arguments = addValuesLike(initial);
  loop.body = buildBlock([&] { return body(loop.index, loop.arguments); });
  Values results = loop.results = addValuesLike(initial);
  block->statements.emplace_back(std::move(loop));
  return results;
}

Values Builder::unrolledLoop(int64_t count, int64_t bodySize,
                             const Values &initial, LoopBody body) {
  Values results = loop(count, initial, body);
  if (count >= 2 && count * bodySize <= maxUnrolledInstructions)
    std::get<Loop>(block->statements.back()).isUnrolled = true;
  return results;
}

Values Builder::guard(llvm::ArrayRef<Bound> bounds, float fallback,
                      llvm::function_ref<Values()> body) {
  Guard guard;
  for (const Bound &bound : bounds)
    if (!bound.index.getRange().isAtMost(bound.limit - 1))
      guard.bounds.push_back(bound);
  if (guard.bounds.empty())
    return body();
  guard.body = buildBlock(body);
  for (ValueId value : guard.body.yields)
    guard.fallbacks.push_back(constant(fallback, getWidth(value)));
  if (llvm::any_of(guard.bounds, [](const Bound &bound) {
        return bound.index.getRange().isAtLeast(bound.limit);
      }))
    return guard.fallbacks;
  Values results = guard.results = addValuesLike(guard.body.yields);
  block->statements.emplace_back(std::move(guard));
  return results;
}

void Builder::guard(llvm::ArrayRef<Bound> bounds,
                    llvm::function_ref<void()> body) {
  guard(bounds, /*fallback=*/0, [&] {
    body();
    return Values();
  });
}
