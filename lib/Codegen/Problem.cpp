//===- Problem.cpp - What a kernel has to compute -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Codegen/Problem.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/Support/InterleavedRange.h"

#include <numeric>

using namespace mlir;
using namespace tilecast;
using Kind = Node::Kind;

int64_t tilecast::getKnownMultiple(const Expr &expr) {
  int64_t multiple = 0;
  auto include = [&](const sym::Rational &coefficient) {
    multiple = std::gcd(multiple, Expr(coefficient).getInt64().value_or(1));
  };
  include(expr.getConstantTerm());
  for (const sym::Term &term : expr.getTerms())
    include(term.coefficient);
  return multiple;
}

void Operand::updateAlignment() {
  int64_t bytes = getStorageBytes(type);
  alignment = std::gcd(std::max(baseAlignment, bytes),
                       getKnownMultiple(offset) * bytes);
}

//===----------------------------------------------------------------------===//
// The graph
//===----------------------------------------------------------------------===//

NodeId Problem::addNode(Node node) {
  auto isEqual = [&](const Node &other) {
    return std::tie(node.kind, node.type, node.operands, node.constant,
                    node.arithmetic, node.body, node.position, node.element) ==
           std::tie(other.kind, other.type, other.operands, other.constant,
                    other.arithmetic, other.body, other.position,
                    other.element);
  };
  // An equal node comes after the operands.
  auto first = nodes.begin();
  if (!node.operands.empty())
    first += *llvm::max_element(node.operands);
  auto found = std::find_if(first, nodes.end(), isEqual);
  if (found != nodes.end())
    return found - nodes.begin();
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

/// Adds to `marked` what the nodes there are computed from.
static void markOperands(ArrayRef<Node> nodes, llvm::BitVector &marked,
                         bool stopsAtLeaves) {
  for (int id = marked.find_last(); id >= 0; id = marked.find_prev(id))
    if (!stopsAtLeaves || !nodes[id].isLeaf())
      for (NodeId operand : nodes[id].operands)
        marked.set(operand);
}

void Problem::removeDeadNodes() {
  llvm::BitVector live(nodes.size());
  for (const Write &write : writes)
    live.set(write.value);
  // Folds advance together, so one may be needed for its `Carried` alone.
  for (auto [id, node] : llvm::enumerate(nodes))
    if (node.kind == Kind::Fold)
      live.set(id);
  markOperands(nodes, live, /*stopsAtLeaves=*/false);

  std::vector<Node> kept;
  std::vector<NodeId> newIds(nodes.size());
  for (NodeId id : live.set_bits()) {
    newIds[id] = kept.size();
    kept.push_back(std::move(nodes[id]));
    for (NodeId &operand : kept.back().operands)
      operand = newIds[operand];
  }
  nodes = std::move(kept);
  for (Write &write : writes)
    write.value = newIds[write.value];
}

NodeIds Problem::getReductions() const {
  NodeIds reductions;
  for (auto [id, node] : llvm::enumerate(nodes))
    if (node.isReduction())
      reductions.push_back(id);
  return reductions;
}

NodeIds Problem::getSlice(ArrayRef<NodeId> roots) const {
  llvm::BitVector marked(nodes.size());
  for (NodeId root : roots)
    marked.set(root);
  markOperands(nodes, marked, /*stopsAtLeaves=*/true);
  return NodeIds(marked.set_bits());
}

NodeIds Problem::getLeaves(ArrayRef<NodeId> roots) const {
  NodeIds slice = getSlice(roots);
  llvm::erase_if(slice, [&](NodeId id) { return !nodes[id].isLeaf(); });
  return slice;
}

bool Problem::dependsOnLoop(NodeId node, unsigned loop) const {
  bool isReduction = loops[loop].isReduction;
  llvm::BitVector marked(nodes.size());
  marked.set(node);
  markOperands(nodes, marked, /*stopsAtLeaves=*/isReduction);
  return llvm::any_of(marked.set_bits(), [&](NodeId id) {
    return nodes[id].kind == Kind::Carried ||
           dependsOnLoop(nodes[id].element.offset, loop);
  });
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

/// Prints the op with numbers for its values, and without its location.
static void printBodyOp(raw_ostream &os, const BodyOp &body) {
  DenseMap<Value, unsigned> numbers;
  auto printValues = [&](ValueRange values) {
    for (Value value : values)
      os << " #" << numbers.try_emplace(value, numbers.size()).first->second;
  };
  // An integer division costs more or less by its divisor.
  for (const cost::Work &work : body.work)
    os << ' ' << work.count << 'x' << static_cast<unsigned>(work.kind);
  printValues(body.inputs);
  body.op->walk<WalkOrder::PreOrder>([&](Operation *op) {
    os << "; " << op->getName();
    printValues(op->getOperands());
    if (Attribute properties = op->getPropertiesAsAttribute())
      os << ' ' << properties;
    os << " ->";
    printValues(op->getResults());
    for (Type type : op->getResultTypes())
      os << ' ' << type;
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        os << " block of " << block.getOperations().size();
        printValues(block.getArguments());
      }
  });
}

static void printNode(raw_ostream &os, const Node &node) {
  switch (node.kind) {
  case Kind::Constant:
    os << "constant";
    return;
  case Kind::Argument:
    os << "argument " << node.element.operand;
    return;
  case Kind::Index:
    os << "index " << node.element.offset;
    return;
  case Kind::Read:
    os << "read " << node.element.operand << " at " << node.element.offset;
    return;
  case Kind::Reduce:
    os << "reduce ";
    [[fallthrough]];
  case Kind::Arithmetic:
    os << getOpName(node.arithmetic);
    return;
  case Kind::Body:
    os << "result " << node.position << " of";
    return printBodyOp(os, *node.body);
  case Kind::Fold:
    os << "fold " << node.position;
    return;
  case Kind::Carried:
    os << "carried " << node.position;
    return;
  }
}

void Problem::print(raw_ostream &os) const {
  for (const Parameter &parameter : parameters)
    os << Expr(parameter.symbol) << " ~ " << parameter.typical << '\n';
  for (const Loop &loop : loops)
    os << (loop.isReduction ? "reduction " : "parallel ") << loop.extent
       << '\n';
  for (const Operand &operand : operands) {
    os << "operand " << operand.type;
    if (operand.span)
      os << ", " << *operand.span << " from " << operand.offset
         << ", base aligned to " << operand.baseAlignment;
    os << '\n';
  }
  for (auto [id, node] : llvm::enumerate(nodes)) {
    os << '%' << id << " = ";
    printNode(os, node);
    os << " (" << llvm::interleaved(node.operands) << ") : " << node.type
       << '\n';
  }
  for (const Write &write : writes)
    os << "write %" << write.value << " to " << write.element.operand << " at "
       << write.element.offset << '\n';
}

std::string Problem::str() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  print(os);
  return text;
}
