//===- BodyGraph.h - From the body of a linalg op to nodes ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_BODYGRAPH_H
#define TILECAST_LIB_CODEGEN_BODYGRAPH_H

#include "Operands.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace tilecast {

/// Fails unless a kernel can run what is in the op's body.
llvm::Error checkBody(mlir::linalg::LinalgOp op);

/// Adds the scalar computations of linalg ops to a problem.
class BodyGraph {
public:
  BodyGraph(Problem &problem, OperandTable &operands)
      : problem(problem), operands(operands) {}

  NodeId addConstant(mlir::Attribute value, mlir::Type type);
  /// A scalar from outside the op, or a buffer that its body indexes.
  NodeId addCaptured(mlir::Value value);

  /// The values of the op's outputs. `arguments` are those of its body at
  /// `point`, where they are used; if `reduces`, the outputs' are their initial
  /// values, and the results are those after the reduction loops.
  NodeIds addBody(mlir::linalg::LinalgOp op,
                  llvm::ArrayRef<std::optional<NodeId>> arguments,
                  llvm::ArrayRef<Expr> point, bool reduces);

  /// The softmax of `input` along the reduction loop.
  NodeId addSoftmax(NodeId input);

private:
  using Nodes = llvm::DenseMap<mlir::Value, NodeId>;

  NodeId lookup(mlir::Value value, const Nodes &nodes);
  void addOps(mlir::Block &body, llvm::ArrayRef<mlir::Operation *> skipped,
              llvm::ArrayRef<Expr> point, Nodes &nodes);
  std::shared_ptr<const BodyOp> getBodyOp(mlir::Operation *op);
  NodeId addArithmetic(Arithmetic kind, const NodeIds &inputs,
                       mlir::Type type = {});
  NodeId widen(NodeId value);
  NodeId narrow(NodeId value, mlir::Type type);
  NodeId addReduce(Arithmetic combiner, NodeId initial, NodeId term);
  NodeId addCombined(Arithmetic combiner, NodeId initial, NodeId term);

  Problem &problem;
  OperandTable &operands;
  llvm::DenseMap<mlir::Operation *, std::shared_ptr<const BodyOp>> bodyOps;
};

} // namespace tilecast

#endif // TILECAST_LIB_CODEGEN_BODYGRAPH_H
