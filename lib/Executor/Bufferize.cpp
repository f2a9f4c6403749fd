//===- Bufferize.cpp - Making IR on tensors executable --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Executor/Comparison.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

/// Leaves only the ops that make complex numbers and take them apart.
static LogicalResult expandComplexArithmetic(ModuleOp module) {
  MLIRContext *context = module.getContext();
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa_and_present<complex::ComplexDialect>(op->getDialect()))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  context->loadDialect<arith::ArithDialect, math::MathDialect>();
  RewritePatternSet patterns(context);
  populateComplexToStandardConversionPatterns(patterns);
  ConversionTarget target(*context);
  target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
  target.addLegalOp<complex::ConstantOp, complex::CreateOp, complex::ImOp,
                    complex::ReOp>();
  return applyPartialConversion(ops, target, std::move(patterns));
}

LogicalResult tilecast::exec::bufferize(ModuleOp module) {
  if (failed(expandComplexArithmetic(module)))
    return failure();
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
