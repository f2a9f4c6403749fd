//===- BodyGraph.cpp - From the body of a linalg op to nodes --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BodyGraph.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "tilecast/Support/Error.h"

using namespace mlir;
using namespace tilecast;
using llvm::Error;
using Kind = Node::Kind;

/// A thread gets a copy of the body for each element of its tile.
static constexpr size_t maxBodyOps = 2048;

static bool isBuffer(Type type) {
  return isa<TensorType, BaseMemRefType>(type);
}

static Error checkBodyOp(Operation *op, Region &body) {
  if (isa<tensor::ExtractOp, tensor::DimOp, memref::LoadOp, memref::DimOp>(op))
    return body.isAncestor(op->getOperand(0).getParentRegion())
               ? makeError("its body makes a tensor or a memref")
               : checkBuffer(op->getOperand(0));
  if (llvm::any_of(op->getOperandTypes(), isBuffer) ||
      llvm::any_of(op->getResultTypes(), isBuffer) || isLinalgComputation(op))
    return makeError("its body has '{0}', which works on a whole tensor or "
                     "memref",
                     op->getName());
  if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
      !isMemoryEffectFree(op))
    return makeError("its body has '{0}', which may have side effects",
                     op->getName());
  return Error::success();
}

Error tilecast::checkBody(linalg::LinalgOp op) {
  Region &body = op->getRegion(0);
  SmallVector<Operation *> ops;
  body.walk([&](Operation *nested) { ops.push_back(nested); });
  if (ops.size() > maxBodyOps)
    return makeError("its body has more than {0} ops", maxBodyOps);
  for (Operation *nested : ops)
    if (Error error = checkBodyOp(nested, body))
      return error;
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

namespace {
/// Takes the arithmetic from an op's description, as if all of it ran once.
struct WorkCollector final : OpCostBuilder {
  unsigned getSubgroupSize() override { return 1; }
  Expr getValue(Value value) override {
    APInt constant;
    if (matchPattern(value, m_ConstantInt(&constant)))
      if (std::optional<int64_t> number = constant.trySExtValue())
        return *number;
    return getData();
  }
  SmallVector<Expr, 4> getValues(AffineMap map, ValueRange) override {
    return SmallVector<Expr, 4>(map.getNumResults(), getData());
  }
  Expr getSize(Value, unsigned) override { return getData(); }
  void addWork(const cost::Work &more) override { work.push_back(more); }
  void addAccess(const AccessSpec &) override {}
  void repeat(const Expr &, function_ref<void(const Expr &)> body) override {
    body(0);
  }
  void when(const Expr &, function_ref<void()> body) override { body(); }
  void atMost(function_ref<void()> body) override { body(); }
  void setValue(Value, const Expr &) override {}
  void setViewOf(Value, Value) override {}

  static Expr getData() {
    return sym::getSymbol("data", sym::SymbolKind::Data);
  }

  SmallVector<cost::Work, 1> work;
};
} // namespace

std::shared_ptr<const BodyOp> BodyGraph::getBodyOp(Operation *op) {
  std::shared_ptr<const BodyOp> &known = bodyOps[op];
  if (known)
    return known;
  SetVector<Value> inputs;
  WorkCollector collector;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (!op->isAncestor(operand.getParentRegion()->getParentOp()))
        inputs.insert(operand);
    auto costed = dyn_cast<CostOpInterface>(nested);
    if (costed && failed(costed.describeCost(collector)))
      collector.addWork({});
  });
  return known = std::make_shared<BodyOp>(BodyOp{
             op, {inputs.begin(), inputs.end()}, std::move(collector.work)});
}

NodeId BodyGraph::addConstant(Attribute value, Type type) {
  return problem.addNode({Kind::Constant, type, {}, value});
}

NodeId BodyGraph::addCaptured(Value value) {
  TypedAttr constant;
  if (value.getType().isSignlessIntOrIndexOrFloat() &&
      matchPattern(value, m_Constant(&constant)) &&
      isa<IntegerAttr, FloatAttr>(constant) &&
      constant.getType() == value.getType())
    return addConstant(constant, value.getType());
  return problem.addNode(
      {Kind::Argument, value.getType(), {}, {}, {operands.getValue(value)}});
}

NodeId BodyGraph::lookup(Value value, const Nodes &nodes) {
  auto found = nodes.find(value);
  return found == nodes.end() ? addCaptured(value) : found->second;
}

void BodyGraph::addOps(Block &body, ArrayRef<Operation *> skipped,
                       ArrayRef<Expr> point, Nodes &nodes) {
  for (Operation &op : body.without_terminator()) {
    if (llvm::is_contained(skipped, &op))
      continue;
    if (auto index = dyn_cast<linalg::IndexOp>(op)) {
      nodes[index] = problem.addNode(
          {Kind::Index, index.getType(), {}, {}, {0, point[index.getDim()]}});
      continue;
    }
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && constant.getType().isSignlessIntOrIndexOrFloat()) {
      nodes[constant] = addConstant(constant.getValue(), constant.getType());
      continue;
    }
    Node node{Kind::Body};
    node.body = getBodyOp(&op);
    for (Value input : node.body->inputs)
      node.operands.push_back(lookup(input, nodes));
    for (OpResult result : op.getResults()) {
      node.type = result.getType();
      node.position = result.getResultNumber();
      nodes[result] = problem.addNode(node);
    }
  }
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

NodeId BodyGraph::addArithmetic(Arithmetic kind, const NodeIds &inputs,
                                Type type) {
  return problem.addNode({Kind::Arithmetic,
                          type ? type : problem.nodes[inputs.front()].type,
                          inputs,
                          {},
                          {},
                          kind});
}

NodeId BodyGraph::widen(NodeId value) {
  Type type = problem.nodes[value].type;
  if (!isa<Float16Type, BFloat16Type>(type))
    return value;
  return addArithmetic(Arithmetic::ExtF, {value},
                       Float32Type::get(type.getContext()));
}

NodeId BodyGraph::narrow(NodeId value, Type type) {
  if (problem.nodes[value].type == type)
    return value;
  return addArithmetic(Arithmetic::TruncF, {value}, type);
}

NodeId BodyGraph::addReduce(Arithmetic combiner, NodeId initial, NodeId term) {
  return problem.addNode({Kind::Reduce,
                          problem.nodes[term].type,
                          {initial, term},
                          {},
                          {},
                          combiner});
}

/// Sums and products of 16-bit floats are kept in 32 bits, and a sum's term
/// shows if it is a product.
NodeId BodyGraph::addCombined(Arithmetic combiner, NodeId initial,
                              NodeId term) {
  Node node = problem.nodes[term];
  bool isSum = combiner == Arithmetic::AddF || combiner == Arithmetic::AddI;
  if (!isSum && combiner != Arithmetic::MulF)
    return addReduce(combiner, initial, term);

  std::optional<Arithmetic> last;
  if (node.body)
    last = matchCombiner(node.body->op);
  if (isSum && last && (last == Arithmetic::MulF || last == Arithmetic::MulI))
    term = addArithmetic(
        *last, {widen(node.operands.front()), widen(node.operands.back())});
  return narrow(addReduce(combiner, widen(initial), widen(term)), node.type);
}

/// The op that combines each output with a value which depends on no output;
/// none unless every output has one.
static SmallVector<Operation *> findCombiners(linalg::LinalgOp op) {
  SmallVector<Operation *> combiners;
  for (auto [soFar, next] :
       llvm::zip_equal(op.getRegionOutputArgs(),
                       op.getBlock()->getTerminator()->getOperands())) {
    Operation *combiner = next.getDefiningOp();
    if (!combiner || !soFar.hasOneUse() || *soFar.user_begin() != combiner ||
        !next.hasOneUse() || next.getType().isIndex() ||
        !matchCombiner(combiner))
      return {};
    combiners.push_back(combiner);
  }
  return combiners;
}

NodeIds BodyGraph::addBody(linalg::LinalgOp op,
                           ArrayRef<std::optional<NodeId>> arguments,
                           ArrayRef<Expr> point, bool reduces) {
  Block &body = *op.getBlock();
  Nodes nodes;
  for (auto [argument, node] : llvm::zip_equal(body.getArguments(), arguments))
    if (node)
      nodes[argument] = *node;

  SmallVector<Operation *> combiners;
  NodeIds initial;
  if (reduces) {
    combiners = findCombiners(op);
    for (auto [position, soFar] : llvm::enumerate(op.getRegionOutputArgs())) {
      initial.push_back(lookup(soFar, nodes));
      Node carried{Kind::Carried, soFar.getType()};
      carried.position = position;
      nodes[soFar] = problem.addNode(std::move(carried));
    }
  }
  addOps(body, combiners, point, nodes);

  NodeIds results;
  for (OpOperand &yielded : body.getTerminator()->getOpOperands()) {
    unsigned position = yielded.getOperandNumber();
    if (!reduces) {
      results.push_back(lookup(yielded.get(), nodes));
    } else if (combiners.empty()) {
      Node fold{Kind::Fold,
                yielded.get().getType(),
                {initial[position], lookup(yielded.get(), nodes)}};
      fold.position = position;
      results.push_back(problem.addNode(std::move(fold)));
    } else {
      Operation *combiner = combiners[position];
      bool isFirst =
          combiner->getOperand(0) == op.getRegionOutputArgs()[position];
      results.push_back(
          addCombined(*matchCombiner(combiner), initial[position],
                      lookup(combiner->getOperand(isFirst ? 1 : 0), nodes)));
    }
  }
  return results;
}

NodeId BodyGraph::addSoftmax(NodeId input) {
  NodeId x = widen(input);
  Type type = problem.nodes[x].type;
  auto getIdentityOf = [&](Arithmetic combiner) {
    return addConstant(getIdentity(combiner, type), type);
  };
  NodeId greatest =
      addReduce(Arithmetic::MaxNumF, getIdentityOf(Arithmetic::MaximumF), x);
  NodeId power = addArithmetic(
      Arithmetic::Exp, {addArithmetic(Arithmetic::SubF, {x, greatest})});
  NodeId sum =
      addReduce(Arithmetic::AddF, getIdentityOf(Arithmetic::AddF), power);
  // The sum is at least 1, so its reciprocal is safe.
  NodeId scale =
      addArithmetic(Arithmetic::DivF, {getIdentityOf(Arithmetic::MulF), sum});
  return narrow(addArithmetic(Arithmetic::MulF, {power, scale}),
                problem.nodes[input].type);
}
