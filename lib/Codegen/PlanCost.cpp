//===- PlanCost.cpp - From a plan to a cost tree --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IndexProgram.h"

using namespace tilecast;
using namespace tilecast::plan;

namespace {
class TreeBuilder {
public:
  explicit TreeBuilder(const Plan &plan)
      : plan(plan), values(plan.widths.size()) {}

  cost::Kernel build() &&;

private:
  cost::Body convert(const Block &block);
  /// As `convert`, for a block that index ops can belong to.
  cost::Body convertScope(const Block &block);
  void append(const Instruction &instruction, cost::Body &body);
  void append(const Loop &loop, cost::Body &body);
  void append(const Guard &guard, cost::Body &body);
  cost::Access getAccess(const Instruction &instruction, ValueId moved);
  cost::ValueId define(ValueId value);
  void countNewIndexOps();

  const Plan &plan;
  cost::Kernel kernel;
  /// Unset for constants, which the tree leaves out.
  std::vector<std::optional<cost::ValueId>> values;
  IndexProgram indices;
  size_t numCounted = 0;
  /// The index ops of the kernel's body, and of each open loop's.
  llvm::SmallVector<uint64_t> indexOps;
  unsigned numLoops = 0;
};
} // namespace

static constexpr unsigned elementBits = elementBytes * 8;

cost::Kernel TreeBuilder::build() && {
  static_cast<cost::Signature &>(kernel) = plan.getSignature();
  kernel.dynamicSharedBytes = plan.resources.sharedBytes;
  for (const Buffer &buffer : plan.buffers) {
    Expr elements = llvm::product_of(buffer.shape);
    kernel.buffers.push_back(
        {buffer.argument ? "arg" + std::to_string(*buffer.argument) : "shared",
         buffer.argument ? cost::MemorySpace::Global
                         : cost::MemorySpace::Shared,
         elements * elementBytes, buffer.argument});
    if (buffer.argument)
      kernel.numArguments = std::max(kernel.numArguments, *buffer.argument + 1);
  }
  for (unsigned axis = 0; axis < 3; ++axis)
    for (const Expr &id : {kernel.getBlockId(axis), kernel.getThreadId(axis)})
      if (const sym::Symbol *symbol = id.getAtom())
        indices.addSymbol(*symbol, 0);
  kernel.body = convertScope(plan.body);
  return std::move(kernel);
}

cost::Body TreeBuilder::convert(const Block &block) {
  cost::Body body;
  body.items.reserve(block.statements.size());
  for (const Statement &statement : block.statements)
    std::visit([&](const auto &item) { append(item, body); }, statement);
  return body;
}

cost::Body TreeBuilder::convertScope(const Block &block) {
  indexOps.push_back(0);
  cost::Body body = convert(block);
  countNewIndexOps();
  body.indexOps = indexOps.pop_back_val();
  return body;
}

void TreeBuilder::countNewIndexOps() {
  for (const IndexProgram::Op &op : indices.getOps().drop_front(numCounted))
    if (op.kind != IndexProgram::Kind::Constant &&
        op.kind != IndexProgram::Kind::Symbol)
      ++indexOps[op.depth];
  numCounted = indices.getOps().size();
}

cost::ValueId TreeBuilder::define(ValueId value) {
  return values[value].emplace(
      kernel.addValue(plan.widths[value] * elementBits));
}

cost::Access TreeBuilder::getAccess(const Instruction &instruction,
                                    ValueId moved) {
  const Address &address = instruction.address;
  const Buffer &buffer = plan.buffers[address.buffer];
  Expr offset = buffer.offset;
  for (auto [index, stride] :
       llvm::zip_equal(address.indices, buffer.strides)) {
    indices.lower(index);
    offset += index * stride;
  }
  cost::Access access;
  access.kind = instruction.opcode == Opcode::Load ? cost::AccessKind::Load
                                                   : cost::AccessKind::Store;
  access.space = kernel.buffers[address.buffer].space;
  access.buffer = address.buffer;
  access.offsetBytes = offset * elementBytes;
  access.elementBits = elementBits;
  access.elements = plan.widths[moved];
  if (access.elements > 1)
    access.alignment = access.elements * elementBytes;
  return access;
}

void TreeBuilder::append(const Instruction &instruction, cost::Body &body) {
  cost::Step step;
  auto addWork = [&](cost::WorkKind kind) {
    step.work.push_back({kind, elementBits, plan.widths[*instruction.result],
                         /*group=*/1, instruction.isRelaxed});
  };
  switch (instruction.opcode) {
  case Opcode::Load:
    step.accesses.push_back(getAccess(instruction, *instruction.result));
    break;
  case Opcode::Store:
    step.accesses.push_back(getAccess(instruction, instruction.operands[0]));
    break;
  case Opcode::Add:
    addWork(cost::WorkKind::FloatAdd);
    break;
  case Opcode::Mul:
    addWork(cost::WorkKind::FloatMul);
    break;
  case Opcode::Fma:
    addWork(cost::WorkKind::FloatFma);
    break;
  case Opcode::Barrier:
    step.work.push_back({cost::WorkKind::Barrier});
    break;
  case Opcode::Constant:
  case Opcode::Extract:
  case Opcode::Splat:
  case Opcode::Pack:
    break;
  }
  for (ValueId operand : instruction.operands)
    if (std::optional<cost::ValueId> value = values[operand])
      step.operands.push_back(*value);
  // Constants make no steps, and neither do their lanes.
  if (step.operands.empty() && step.work.empty() && step.accesses.empty())
    return;
  if (instruction.result)
    step.result = define(*instruction.result);
  body.items.emplace_back(std::move(step));
}

void TreeBuilder::append(const Loop &loop, cost::Body &body) {
  cost::Loop converted{loop.index, loop.count};
  converted.id = numLoops++;
  for (auto [initial, argument] : llvm::zip_equal(loop.initial, loop.arguments))
    converted.carried.push_back({values[initial], define(argument)});
  indices.addSymbol(loop.index, indexOps.size());
  converted.body = convertScope(loop.body);
  for (auto [carried, next, result] :
       llvm::zip_equal(converted.carried, loop.body.yields, loop.results)) {
    carried.next = values[next];
    carried.result = define(result);
  }
  body.items.emplace_back(std::move(converted));
}

void TreeBuilder::append(const Guard &guard, cost::Body &body) {
  cost::Branch branch;
  indices.lower(guard.bounds);
  for (const Bound &bound : guard.bounds)
    branch.condition *= sym::isLess(bound.index, bound.limit);
  branch.taken = convert(guard.body);
  for (auto [yielded, fallback, result] :
       llvm::zip_equal(guard.body.yields, guard.fallbacks, guard.results))
    branch.merged.push_back(
        {values[yielded], values[fallback], define(result)});
  body.items.emplace_back(std::move(branch));
}

cost::Kernel plan::computeCostTree(const Plan &plan) {
  return TreeBuilder(plan).build();
}
