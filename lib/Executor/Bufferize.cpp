//===- Bufferize.cpp - Making IR on tensors executable --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Executor/Comparison.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

LogicalResult tilecast::exec::bufferize(ModuleOp module) {
  auto findTensors = [](Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    TypeRange types = function ? TypeRange(function.getArgumentTypes())
                               : TypeRange(op->getResultTypes());
    return llvm::any_of(types, llvm::IsaPred<TensorType>)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!module.walk(findTensors).wasInterrupted())
    return success();

  IRRewriter rewriter(module.getContext());
  module.walk([&](linalg::SoftmaxOp op) {
    if (!op.hasPureTensorSemantics())
      return;
    rewriter.setInsertionPoint(op);
    if (auto values = op.decomposeOperation(rewriter); succeeded(values))
      rewriter.replaceOp(op, *values);
  });
  module.walk([&](func::FuncOp function) {
    // Such an op on a tensor may ask for an argument to be overwritten.
    auto stop = [](bufferization::MaterializeInDestinationOp op) {
      return op.getResult() ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (function.isExternal() || function.walk(stop).wasInterrupted())
      return;
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (isa<TensorType>(type))
        function.setArgAttr(
            index, bufferization::BufferizationDialect::kWritableAttrName,
            rewriter.getBoolAttr(false));
  });

  bufferization::OneShotBufferizePassOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  PassManager passes(module.getContext());
  passes.addPass(createConvertElementwiseToLinalgPass());
  passes.addPass(bufferization::createOneShotBufferizePass(options));
  return passes.run(module);
}
