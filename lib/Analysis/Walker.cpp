//===- Walker.cpp - One pass over a kernel, in program order --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Walker.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::analysis;

/// Counts a function's ops once for each call.
static constexpr uint64_t maxOps = 2000000;

Walker::Walker(TreeBuilder &tree, Facts &facts) : tree(tree), facts(facts) {}
Walker::~Walker() = default;

FactList Walker::getFacts(ValueRange values) {
  FactList list;
  for (Value value : values)
    list.push_back(facts.getComplete(value));
  return list;
}

void Walker::setFacts(ValueRange values, ArrayRef<Fact> list) {
  for (auto [position, value] : llvm::enumerate(values))
    facts.set(value, position < list.size() ? list[position] : Fact());
}

Fact Walker::merge(ArrayRef<std::pair<Expr, Fact>> alternatives, Type type) {
  if (alternatives.empty())
    return {};
  Fact merged = alternatives.back().second;
  SmallVector<cost::ValueId> ids;
  for (const auto &[condition, fact] : alternatives)
    if (fact.id)
      ids.push_back(*fact.id);
  for (const auto &[condition, fact] : llvm::reverse(alternatives.drop_back()))
    merged = facts.select(condition, fact, merged);
  merged.id = tree.combine(ids, getRegisterBits(type));
  return merged;
}

FactList Walker::walkRegion(Region &region) {
  if (region.empty())
    return {};
  Block &block = region.front();
  if (!region.hasOneBlock())
    return walkControlFlowGraph(*this, region);
  walkOps(block);
  if (block.empty() || !block.back().hasTrait<OpTrait::IsTerminator>())
    return {};
  return getFacts(block.back().getOperands());
}

void Walker::walkOps(Block &block) {
  for (Operation &op : block) {
    if (++numOps > maxOps)
      tree.fail(&op, "the kernel has more than " + Twine(maxOps) +
                         " ops, with its calls inlined");
    if (tree.hasFailed())
      return;
    if (!op.hasTrait<OpTrait::IsTerminator>() && op.getNumSuccessors() == 0)
      walkOp(&op);
  }
}

void Walker::walkUnknown(Region &region) {
  tree.descend(region.getParentOp(), [&] {
    for (Block &block : region) {
      if (!block.isEntryBlock())
        setFacts(block.getArguments(), {});
      walkOps(block);
    }
  });
}

void Walker::walkUnknown(Operation *op, const Twine &name,
                         const Twine &reason) {
  // It may write to any buffer that it is given.
  for (Value operand : op->getOperands())
    if (std::shared_ptr<const View> view = facts.get(operand).view)
      facts.noteWrite(*view);
  cost::Step step;
  step.unknownCycles = tree.getUnknownCycles(op, name, reason);
  finishStep(op, std::move(step));
  for (Region &region : op->getRegions()) {
    if (!region.empty())
      setFacts(region.getArguments(), {});
    walkUnknown(region);
  }
}

bool Walker::tryWalkCall(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call)
    return false;
  auto callee = dyn_cast_or_null<CallableOpInterface>(
      call.resolveCallableInTable(&symbolTables));
  Region *body = callee ? callee.getCallableRegion() : nullptr;
  auto symbol = dyn_cast_or_null<SymbolRefAttr>(call.getCallableForCallee());
  StringRef name = symbol ? symbol.getLeafReference().getValue() : "indirect";
  if (!body || body->empty()) {
    facts.evaluate(op);
    if (failed(walkLeaf(op)))
      walkUnknown(op, "call." + name, "the function has no body");
    return true;
  }
  if (llvm::is_contained(callStack, callee)) {
    setFacts(op->getResults(), {});
    walkUnknown(op, "recursion." + name, "the call is recursive");
    return true;
  }
  callStack.push_back(callee);
  setFacts(body->getArguments(), getFacts(call.getArgOperands()));
  FactList results;
  tree.descend(op, [&] { results = walkRegion(*body); });
  setFacts(op->getResults(), results);
  callStack.pop_back();
  return true;
}

/// Whether `op` ends the thread at a place where the kernel seems to go on.
static bool isHiddenExit(Operation *op, bool isInCall) {
  StringRef name = op->getName().getStringRef();
  if (name != "nvvm.exit" && name != "rocdl.s.endpgm")
    return false;
  Operation *next = op->getNextNode();
  return isInCall || !isa<FunctionOpInterface>(op->getParentOp()) || !next ||
         !next->hasTrait<OpTrait::IsTerminator>() ||
         next->getNumSuccessors() != 0;
}

void Walker::walkOp(Operation *op) {
  tree.beginOp(op);
  if (op->getNumResults() == 0 && isHiddenExit(op, !callStack.empty()))
    return walkUnknown(op, "op." + op->getName().getStringRef(),
                       "threads that end here are counted as going on");
  if (op->getNumRegions() == 0 && tryWalkCall(op))
    return;
  if (auto index = dyn_cast<linalg::IndexOp>(op);
      index && index.getDim() < structuredIndices.size())
    return facts.setInteger(index, structuredIndices[index.getDim()],
                            Reading::Signed);
  facts.evaluate(op);
  if (op->hasTrait<OpTrait::ConstantLike>() || succeeded(walkLeaf(op)))
    return;

  TypeSwitch<Operation *>(op)
      .Case<scf::ForOp, affine::AffineForOp>([&](auto loop) { walkFor(loop); })
      .Case<scf::ParallelOp, scf::ForallOp, affine::AffineParallelOp>(
          [&](Operation *) { walkParallel(op); })
      .Case([&](scf::WhileOp loop) { walkWhile(loop); })
      .Case([&](linalg::LinalgOp structured) { walkStructured(structured); })
      .Case([&](scf::IfOp branch) {
        walkTwoWay(op, facts.getCondition(branch.getCondition()),
                   branch.getThenRegion(), branch.getElseRegion());
      })
      .Case([&](affine::AffineIfOp branch) { walkIf(branch); })
      .Case([&](scf::IndexSwitchOp branch) { walkSwitch(branch); })
      .Case([&](gpu::WarpExecuteOnLane0Op single) {
        Region none;
        setFacts(single.getWarpRegion().getArguments(),
                 getFacts(single.getArgs()));
        walkTwoWay(op, sym::isEqual(facts.getSigned(single.getLaneid()), 0),
                   single.getWarpRegion(), none);
      })
      .Case<scf::ExecuteRegionOp, memref::AllocaScopeOp>([&](Operation *) {
        tree.descend(op, [&] {
          setFacts(op->getResults(), walkRegion(op->getRegion(0)));
        });
      })
      .Default([&](Operation *) {
        walkUnknown(op, "op." + op->getName().getStringRef(),
                    "the op has no cost model");
      });
}
