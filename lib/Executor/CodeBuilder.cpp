//===- CodeBuilder.cpp - Writes the bytecode of one routine ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeBuilder.h"

#include "llvm/ADT/DenseSet.h"

using namespace mlir;
using namespace tilecast::exec;

CodeBuilder::CodeBuilder(Operation *op) : currentOp(op) {
  getConstant(0);
  addRegisters(NumFixedRegs - 1);
  beginSegment();
}

Routine CodeBuilder::finish() {
  emit({Opcode::Return});
  for (Instruction &instruction : routine.code)
    if (llvm::is_contained({Opcode::Jump, Opcode::JumpIfZero, Opcode::Repeat},
                           instruction.opcode))
      instruction.target = labels[instruction.target];
  return std::move(routine);
}

Reg CodeBuilder::addRegister() {
  routine.registers.push_back(0);
  isConstant.push_back(false);
  return routine.registers.size() - 1;
}

Regs CodeBuilder::addRegisters(size_t count) {
  Regs regs(count);
  for (Reg &reg : regs)
    reg = addRegister();
  return regs;
}

Reg CodeBuilder::getConstant(Word value) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew) {
    entry->second = addRegister();
    routine.registers.back() = value;
    isConstant.back() = true;
  }
  return entry->second;
}

std::optional<Word> CodeBuilder::getValue(Reg reg) const {
  if (!isConstant[reg])
    return std::nullopt;
  return routine.registers[reg];
}

Reg CodeBuilder::compute(Opcode opcode, Format format, Reg a, Reg b, Reg c) {
  std::optional<Word> x = getValue(a);
  std::optional<Word> y = getValue(b);
  std::optional<Word> z = getValue(c);
  if (format.isF32())
    opcode = opcode == Opcode::AddF   ? Opcode::AddF32
             : opcode == Opcode::MulF ? Opcode::MulF32
             : opcode == Opcode::FmaF ? Opcode::FmaF32
                                      : opcode;
  if (x && y && z && (!isDivision(opcode) || canDivide(opcode, format, *x, *y)))
    return getConstant(evaluate(opcode, format, *x, *y, *z));

  if (opcode == Opcode::Select && x)
    return *x ? b : c;
  if (opcode == Opcode::Wrap && format.bits == 64)
    return a;
  if (opcode == Opcode::Add || opcode == Opcode::Mul || opcode == Opcode::And) {
    Word identity = opcode == Opcode::Add ? 0 : opcode == Opcode::Mul ? 1 : -1;
    if (x == identity)
      return b;
    if (y == identity)
      return a;
  }
  Reg result = addRegister();
  emit({opcode, format, result, a, b, c});
  return result;
}

void CodeBuilder::emit(const Instruction &instruction) {
  routine.code.push_back(instruction);
  routine.ops.push_back(currentOp);
  ++routine.segments.back().steps;
  certainSteps = llvm::SaturatingAdd<uint64_t>(certainSteps, 1);
}

void CodeBuilder::move(ArrayRef<Reg> to, ArrayRef<Reg> from) {
  // A source that an earlier copy overwrites is saved first.
  llvm::SmallDenseSet<Reg, 16> overwritten;
  Regs sources(from);
  for (auto [target, source] : llvm::zip_equal(to, sources)) {
    if (target == source)
      continue;
    if (overwritten.contains(source))
      source = compute(Opcode::Move, Format(), source);
    overwritten.insert(target);
  }
  for (auto [target, source] : llvm::zip_equal(to, sources))
    if (target != source)
      emit({Opcode::Move, {}, target, source});
}

void CodeBuilder::beginSegment() {
  routine.segments.emplace_back();
  emit({Opcode::Tick, {}, uint32_t(routine.segments.size() - 1)});
}

CodeBuilder::Label CodeBuilder::addLabel() {
  labels.push_back(0);
  return Label(labels.size() - 1);
}

void CodeBuilder::place(Label label) {
  labels[uint32_t(label)] = routine.code.size();
  beginSegment();
}

void CodeBuilder::jump(Label label) {
  emit({Opcode::Jump, {}, uint32_t(label)});
}

void CodeBuilder::jumpIfZero(Reg condition, Label label) {
  emit({Opcode::JumpIfZero, {}, uint32_t(label), condition});
  beginSegment();
}

LogicalResult CodeBuilder::emitBranching(Body body) {
  uint64_t before = certainSteps;
  LogicalResult result = body();
  certainSteps = before;
  return result;
}

LogicalResult
CodeBuilder::emitLoop(Reg trips, Format format, Reg first, Reg step,
                      function_ref<LogicalResult(Reg index)> body) {
  Reg tripsLeft = addRegister();
  Reg index = addRegister();
  Label top = addLabel();
  Label end = addLabel();
  move({tripsLeft, index}, {trips, first});
  size_t reserve = routine.code.size();
  emit({Opcode::Reserve, {}, 0, trips});
  emit({Opcode::JumpIfZero, {}, uint32_t(end), trips});

  uint64_t before = std::exchange(certainSteps, 0);
  place(top);
  if (failed(body(index)))
    return failure();
  emit({Opcode::Repeat, format, uint32_t(top), tripsLeft, index, step});
  routine.code[reserve].b = getConstant(certainSteps);
  certainSteps = llvm::SaturatingMultiplyAdd<uint64_t>(
      getValue(trips).value_or(0), certainSteps, before);
  place(end);
  return success();
}
