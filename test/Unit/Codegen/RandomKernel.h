//===- RandomKernel.h - What any generated kernel must satisfy ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TEST_UNIT_CODEGEN_RANDOMKERNEL_H
#define TILECAST_TEST_UNIT_CODEGEN_RANDOMKERNEL_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tilecast/Codegen/Generator.h"
#include "tilecast/Executor/Comparison.h"
#include "gtest/gtest.h"

#include <random>

namespace tilecast {

/// Applies a configuration to a copy of a function. Both are drawn from the
/// test's seed.
class RandomKernel : public testing::TestWithParam<unsigned> {
protected:
  int64_t draw(std::initializer_list<int64_t> choices) {
    return choices.begin()[random() % choices.size()];
  }
  bool isOneIn(unsigned count) { return random() % count == 0; }

  /// Tiles the last linalg op of the function `source` with the first legal
  /// configuration that `drawConfig` gives.
  void tile(llvm::StringRef source,
            llvm::function_ref<Config(const Generator &)> drawConfig);

  void expectSameResults();
  void expectOutlinedResources();
  /// The analysis must find the plan's counts and features in its IR.
  void expectSameCost();

  std::mt19937 random{GetParam()};
  Target target = llvm::cantFail(lookupTarget("h100"));
  exec::Inputs inputs{GetParam()};

private:
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> original;
  mlir::OwningOpRef<mlir::ModuleOp> tiled;
  /// The problem's body ops are in this copy.
  mlir::OwningOpRef<mlir::ModuleOp> planned;
  Outlines outlines;
  plan::Program program;
  /// The case in words, for a failure's message.
  std::string description;
};

} // namespace tilecast

#endif // TILECAST_TEST_UNIT_CODEGEN_RANDOMKERNEL_H
