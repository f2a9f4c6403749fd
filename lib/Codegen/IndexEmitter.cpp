//===- IndexEmitter.cpp - Builds the ops of an index program --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IndexEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::plan;

void IndexEmitter::bind(const sym::Symbol &symbol, Value value) {
  program.addSymbol(symbol, scopes.size() - 1);
  values.push_back(value);
}

void IndexEmitter::bindParameters(ArrayRef<cost::Parameter> parameters,
                                  ValueRange arguments) {
  using Source = cost::Parameter::Source;
  for (const auto &[symbol, source, argument, position, bits] : parameters) {
    if (source == Source::Argument) {
      bind(symbol, arguments[argument]);
      continue;
    }
    auto metadata =
        memref::ExtractStridedMetadataOp::create(b, arguments[argument]);
    bind(symbol, source == Source::Stride ? metadata.getStrides()[position]
                                          : Value(metadata.getOffset()));
  }
}

template <typename OpT>
static Value emitNarrow(ImplicitLocOpBuilder &b, Value lhs, int64_t rhs) {
  Type word = b.getI32Type();
  Value narrow = arith::IndexCastUIOp::create(b, word, lhs);
  narrow = OpT::create(b, narrow, arith::ConstantIntOp::create(b, word, rhs));
  return arith::IndexCastUIOp::create(b, b.getIndexType(), narrow);
}

Value IndexEmitter::emit(const IndexProgram::Op &op) {
  using Kind = IndexProgram::Kind;
  if (op.kind == Kind::Constant)
    return arith::ConstantIndexOp::create(b, op.constant);
  Value lhs = values[op.a];
  Value rhs = values[op.b];
  switch (op.kind) {
  case Kind::Add:
    return arith::AddIOp::create(b, lhs, rhs, arith::IntegerOverflowFlags::nsw);
  case Kind::Mul:
    return arith::MulIOp::create(b, lhs, rhs, arith::IntegerOverflowFlags::nsw);
  case Kind::UnsignedDiv:
    return arith::DivUIOp::create(b, lhs, rhs);
  case Kind::UnsignedRem:
    return arith::RemUIOp::create(b, lhs, rhs);
  case Kind::NarrowDiv:
    return emitNarrow<arith::DivUIOp>(b, lhs, program.getOps()[op.b].constant);
  case Kind::NarrowRem:
    return emitNarrow<arith::RemUIOp>(b, lhs, program.getOps()[op.b].constant);
  case Kind::FloorDiv:
    return arith::FloorDivSIOp::create(b, lhs, rhs);
  case Kind::Min:
    return arith::MinSIOp::create(b, lhs, rhs);
  case Kind::Max:
    return arith::MaxSIOp::create(b, lhs, rhs);
  case Kind::Less:
    return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, lhs, rhs);
  case Kind::And:
    return arith::AndIOp::create(b, lhs, rhs);
  case Kind::Constant:
  case Kind::Symbol:
    break;
  }
  llvm_unreachable("symbols are bound when they are declared");
}

Value IndexEmitter::getValue(IndexProgram::Id id) {
  mlir::Block *current = b.getInsertionBlock();
  for (const auto &op : program.getOps().drop_front(values.size())) {
    // Put the op in its scope, before the loop or guard that is being built.
    OpBuilder::InsertionGuard restore(b);
    if (mlir::Block *scope = scopes[op.depth]; scope != current)
      b.setInsertionPoint(
          scope->findAncestorOpInBlock(*current->getParentOp()));
    values.push_back(emit(op));
  }
  return values[id];
}
