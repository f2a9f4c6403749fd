//===- Emit.cpp - From a plan to IR ---------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Codegen/Emit.h"

#include "IndexProgram.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tilecast;

namespace {
class Emitter {
public:
  Emitter(OpBuilder &builder, Location location, const plan::Plan &plan)
      : b(location, builder), plan(plan), values(plan.widths.size()) {}

  gpu::LaunchOp emitLaunch(ValueRange arguments);

private:
  Value emitSharedMemory(const plan::Buffer &buffer);
  void emit(const plan::Block &block);
  void emit(const plan::Instruction &instruction);
  void emit(const plan::Loop &loop);
  void emit(const plan::Guard &guard);
  Value emitLoad(const plan::Address &address, plan::ValueId result);
  void emitStore(const plan::Address &address, plan::ValueId value);
  Value emitIndexOp(const plan::IndexProgram::Op &op);

  void bindSymbol(const sym::Symbol &symbol, Value value);
  Value getIndex(plan::IndexProgram::Id id);
  Value getIndex(const sym::Expr &expr) {
    return getIndex(indices.lower(expr));
  }
  SmallVector<Value> getIndices(const plan::Address &address);
  Type getType(plan::ValueId value);
  SmallVector<Value> lookup(const plan::Values &ids) const;
  void define(const plan::Values &ids, ValueRange results);

  ImplicitLocOpBuilder b;
  const plan::Plan &plan;
  std::vector<Value> values;
  SmallVector<Value> buffers;
  plan::IndexProgram indices;
  std::vector<Value> indexValues;
  /// The bodies of the launch and of each open loop.
  SmallVector<Block *> scopes;
};
} // namespace

gpu::LaunchOp Emitter::emitLaunch(ValueRange arguments) {
  const Resources &resources = plan.resources;
  SmallVector<Value> sizes;
  for (int64_t size : {resources.grid[0], resources.grid[1], resources.grid[2],
                       resources.threads, int64_t{1}})
    sizes.push_back(arith::ConstantIndexOp::create(b, size));
  Value sharedBytes =
      arith::ConstantIntOp::create(b, resources.sharedBytes, /*width=*/32);
  auto launch = gpu::LaunchOp::create(b, sizes[0], sizes[1], sizes[2], sizes[3],
                                      sizes[4], sizes[4], sharedBytes);
  scopes.push_back(&launch.getBody().front());
  b.setInsertionPointToEnd(scopes.back());

  cost::Signature signature = plan.getSignature();
  gpu::KernelDim3 blockIds = launch.getBlockIds();
  for (const auto &[id, value] :
       {std::pair(signature.getBlockId(0), blockIds.x),
        std::pair(signature.getBlockId(1), blockIds.y),
        std::pair(signature.getBlockId(2), blockIds.z),
        std::pair(signature.getThreadId(0), launch.getThreadIds().x)})
    if (const sym::Symbol *symbol = id.getAtom())
      bindSymbol(*symbol, value);
  for (const plan::Buffer &buffer : plan.buffers)
    buffers.push_back(buffer.argument ? arguments[*buffer.argument]
                                      : emitSharedMemory(buffer));
  emit(plan.body);
  gpu::TerminatorOp::create(b);
  return launch;
}

/// Only dynamic shared memory can exceed 48 KiB, and only it starts at a known
/// alignment.
Value Emitter::emitSharedMemory(const plan::Buffer &buffer) {
  auto space =
      gpu::AddressSpaceAttr::get(b.getContext(), gpu::AddressSpace::Workgroup);
  Value bytes = gpu::DynamicSharedMemoryOp::create(
      b, MemRefType::get({ShapedType::kDynamic}, b.getI8Type(), AffineMap(),
                         space));
  return memref::ViewOp::create(
      b, MemRefType::get(buffer.shape, b.getF32Type(), AffineMap(), space),
      bytes, getIndex(sym::Expr(0)), ValueRange());
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

void Emitter::bindSymbol(const sym::Symbol &symbol, Value value) {
  indices.addSymbol(symbol, scopes.size() - 1);
  indexValues.push_back(value);
}

Value Emitter::emitIndexOp(const plan::IndexProgram::Op &op) {
  using Kind = plan::IndexProgram::Kind;
  if (op.kind == Kind::Constant)
    return arith::ConstantIndexOp::create(b, op.constant);
  Value lhs = indexValues[op.a];
  Value rhs = indexValues[op.b];
  switch (op.kind) {
  case Kind::Add:
    return arith::AddIOp::create(b, lhs, rhs, arith::IntegerOverflowFlags::nsw);
  case Kind::Mul:
    return arith::MulIOp::create(b, lhs, rhs, arith::IntegerOverflowFlags::nsw);
  case Kind::UnsignedDiv:
    return arith::DivUIOp::create(b, lhs, rhs);
  case Kind::UnsignedRem:
    return arith::RemUIOp::create(b, lhs, rhs);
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

Value Emitter::getIndex(plan::IndexProgram::Id id) {
  Block *current = b.getInsertionBlock();
  for (const auto &op : indices.getOps().drop_front(indexValues.size())) {
    // Put the op in its scope, before the loop or guard that is being built.
    OpBuilder::InsertionGuard restore(b);
    if (Block *scope = scopes[op.depth]; scope != current)
      b.setInsertionPoint(
          scope->findAncestorOpInBlock(*current->getParentOp()));
    indexValues.push_back(emitIndexOp(op));
  }
  return indexValues[id];
}

SmallVector<Value> Emitter::getIndices(const plan::Address &address) {
  SmallVector<Value> result;
  for (const sym::Expr &index : address.indices)
    result.push_back(getIndex(index));
  return result;
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

Type Emitter::getType(plan::ValueId value) {
  int64_t width = plan.widths[value];
  return width == 1 ? Type(b.getF32Type())
                    : VectorType::get({width}, b.getF32Type());
}

SmallVector<Value> Emitter::lookup(const plan::Values &ids) const {
  SmallVector<Value> result;
  for (plan::ValueId id : ids)
    result.push_back(values[id]);
  return result;
}

void Emitter::define(const plan::Values &ids, ValueRange results) {
  for (auto [id, result] : llvm::zip_equal(ids, results))
    values[id] = result;
}

void Emitter::emit(const plan::Block &block) {
  for (const plan::Statement &statement : block.statements)
    std::visit([&](const auto &item) { emit(item); }, statement);
}

Value Emitter::emitLoad(const plan::Address &address, plan::ValueId result) {
  Value buffer = buffers[address.buffer];
  SmallVector<Value> where = getIndices(address);
  auto type = dyn_cast<VectorType>(getType(result));
  if (!type)
    return memref::LoadOp::create(b, buffer, where);
  auto load = vector::LoadOp::create(b, type, buffer, where);
  load.setAlignment(type.getNumElements() * plan::elementBytes);
  return load;
}

void Emitter::emitStore(const plan::Address &address, plan::ValueId value) {
  Value buffer = buffers[address.buffer];
  SmallVector<Value> where = getIndices(address);
  if (plan.widths[value] == 1)
    memref::StoreOp::create(b, values[value], buffer, where);
  else
    vector::StoreOp::create(b, values[value], buffer, where)
        .setAlignment(plan.widths[value] * plan::elementBytes);
}

void Emitter::emit(const plan::Instruction &instruction) {
  if (instruction.opcode == plan::Opcode::Barrier) {
    gpu::BarrierOp::create(b);
    return;
  }
  if (!instruction.result)
    return emitStore(instruction.address, instruction.operands[0]);

  SmallVector<Value> operands = lookup(instruction.operands);
  Value &result = values[*instruction.result];
  Type type = getType(*instruction.result);
  auto vectorType = dyn_cast<VectorType>(type);
  arith::FastMathFlags flags = instruction.isRelaxed
                                   ? arith::FastMathFlags::contract
                                   : arith::FastMathFlags::none;
  switch (instruction.opcode) {
  case plan::Opcode::Constant: {
    TypedAttr value = b.getF32FloatAttr(instruction.constant);
    if (vectorType)
      value = DenseElementsAttr::get(vectorType, value);
    result = arith::ConstantOp::create(b, value);
    return;
  }
  case plan::Opcode::Load:
    result = emitLoad(instruction.address, *instruction.result);
    return;
  case plan::Opcode::Add:
    result = arith::AddFOp::create(b, operands[0], operands[1], flags);
    return;
  case plan::Opcode::Mul:
    result = arith::MulFOp::create(b, operands[0], operands[1], flags);
    return;
  case plan::Opcode::Fma:
    result = vector::FMAOp::create(b, operands[0], operands[1], operands[2]);
    return;
  case plan::Opcode::Extract:
    result = vector::ExtractOp::create(b, operands[0], instruction.lane);
    return;
  case plan::Opcode::Splat:
    result = vector::BroadcastOp::create(b, type, operands[0]);
    return;
  case plan::Opcode::Pack:
    result = vector::FromElementsOp::create(b, type, operands);
    return;
  case plan::Opcode::Store:
  case plan::Opcode::Barrier:
    llvm_unreachable("these have no result");
  }
}

static LLVM::LoopAnnotationAttr getFullUnrolling(MLIRContext *context) {
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/{}, /*count=*/{}, /*runtimeDisable=*/{},
      /*full=*/BoolAttr::get(context, true), {}, {}, {});
  return LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {});
}

void Emitter::emit(const plan::Loop &loop) {
  Value zero = getIndex(sym::Expr(0));
  Value count = getIndex(sym::Expr(loop.count));
  Value one = getIndex(sym::Expr(1));
  auto op = scf::ForOp::create(b, zero, count, one, lookup(loop.initial),
                               [](OpBuilder &, Location, Value, ValueRange) {});
  if (loop.isUnrolled)
    op->setAttr("loop_annotation", getFullUnrolling(b.getContext()));
  scopes.push_back(op.getBody());
  b.setInsertionPointToEnd(op.getBody());
  bindSymbol(loop.index, op.getInductionVar());
  define(loop.arguments, op.getRegionIterArgs());
  emit(loop.body);
  scf::YieldOp::create(b, lookup(loop.body.yields));
  scopes.pop_back();
  b.setInsertionPointAfter(op);
  define(loop.results, op.getResults());
}

void Emitter::emit(const plan::Guard &guard) {
  Value condition = getIndex(indices.lower(guard.bounds));
  SmallVector<Value> fallbacks = lookup(guard.fallbacks);
  auto op = scf::IfOp::create(b, ValueRange(fallbacks).getTypes(), condition,
                              /*addThenBlock=*/true,
                              /*addElseBlock=*/!fallbacks.empty());
  b.setInsertionPointToEnd(op.thenBlock());
  emit(guard.body);
  scf::YieldOp::create(b, lookup(guard.body.yields));
  if (!fallbacks.empty()) {
    b.setInsertionPointToEnd(op.elseBlock());
    scf::YieldOp::create(b, fallbacks);
  }
  b.setInsertionPointAfter(op);
  define(guard.results, op.getResults());
}

gpu::LaunchOp plan::emitLaunch(OpBuilder &builder, Location location,
                               const Plan &plan, ValueRange arguments) {
  return Emitter(builder, location, plan).emitLaunch(arguments);
}
