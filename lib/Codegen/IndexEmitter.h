//===- IndexEmitter.h - Builds the ops of an index program ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_INDEXEMITTER_H
#define TILECAST_LIB_CODEGEN_INDEXEMITTER_H

#include "IndexProgram.h"

#include "mlir/IR/Builders.h"

namespace tilecast::plan {

/// Turns index expressions into ops, each in the outermost scope that it can be
/// in. The builder's insertion point must stay within the open scopes.
class IndexEmitter {
public:
  explicit IndexEmitter(mlir::ImplicitLocOpBuilder &builder) : b(builder) {}

  /// Makes the builder's block the innermost scope.
  void openScope() { scopes.push_back(b.getInsertionBlock()); }
  void closeScope() { scopes.pop_back(); }

  /// Declares a symbol of the innermost scope.
  void bind(const sym::Symbol &symbol, mlir::Value value);
  /// Each parameter is an argument, or the stride or offset of one.
  void bindParameters(llvm::ArrayRef<cost::Parameter> parameters,
                      mlir::ValueRange arguments);

  mlir::Value get(const Expr &expr) { return getValue(program.lower(expr)); }
  mlir::Value getCondition(llvm::ArrayRef<Bound> bounds) {
    return getValue(program.lower(bounds));
  }

private:
  mlir::Value getValue(IndexProgram::Id id);
  mlir::Value emit(const IndexProgram::Op &op);

  mlir::ImplicitLocOpBuilder &b;
  IndexProgram program;
  /// One for each op of the program that has been built.
  std::vector<mlir::Value> values;
  llvm::SmallVector<mlir::Block *> scopes;
};

} // namespace tilecast::plan

#endif // TILECAST_LIB_CODEGEN_INDEXEMITTER_H
