//===- Combining.cpp - Instructions that the compiler joins ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include <map>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

static void makeRename(Instruction &instruction) {
  instruction.opcode = Opcode::Rename;
  instruction.index = none;
  instruction.usage = {};
  instruction.latencyCycles = 0;
}

/// Fuses each relaxed multiply into the relaxed add that uses it.
static void contract(const Program &program, Sequence &sequence) {
  auto is = [](const Instruction &instruction, cost::WorkKind kind) {
    return instruction.opcode == Opcode::Compute &&
           instruction.index == static_cast<unsigned>(kind);
  };
  DenseMap<unsigned, Instruction *> products;
  for (Instruction &instruction : sequence.instructions) {
    if (is(instruction, cost::WorkKind::FloatMul) && instruction.result != none)
      products[instruction.result] = &instruction;
    if (!is(instruction, cost::WorkKind::FloatAdd))
      continue;
    for (Use operand : instruction.operands)
      if (Instruction *product = products.lookup(operand.value)) {
        makeRename(*product);
        products.erase(operand.value);
        break;
      }
  }
}

/// Makes one access of `parts`, which are in program order. A load happens at
/// the first of them, and a store at the last.
static void merge(Program &program, ArrayRef<Instruction *> parts,
                  unsigned width) {
  bool isLoad = program.accesses[parts[0]->index].isLoad();
  Instruction &kept = isLoad ? *parts.front() : *parts.back();
  MemoryAccess &access = program.accesses[kept.index];
  access.address.constant &= -int64_t(width);
  access.bytes = width;
  if (isLoad)
    program.valueBits[kept.result] = width * 8;
  for (Instruction *part : parts) {
    if (part == &kept)
      continue;
    program.accesses[part->index].repeats = 0;
    makeRename(*part);
    if (isLoad)
      part->operands = {{kept.result, program.valueBits[part->result]}};
    else
      append_range(kept.operands, part->operands);
  }
}

/// Joins neighbouring accesses to shared memory into ones of `width` bytes, as
/// ptxas does where it can prove their alignment.
static void widenSharedAccesses(Program &program, Sequence &sequence,
                                unsigned width) {
  using Chunk =
      std::tuple<unsigned, bool, unsigned, unsigned, unsigned, int64_t>;
  std::map<Chunk, SmallVector<Instruction *, 4>> chunks;
  auto flush = [&] {
    for (auto &[chunk, parts] : chunks) {
      unsigned bytes = 0;
      for (Instruction *part : parts)
        bytes += program.accesses[part->index].bytes;
      const MemoryAccess &first = program.accesses[parts[0]->index];
      // A load may fetch a word that nothing uses.
      if (parts.size() > 1 &&
          bytes >= (first.isLoad() ? width * 3 / 4 : width) &&
          getBaseAlignment(program, first.address, first.region) >= width)
        merge(program, parts, width);
    }
    chunks.clear();
  };
  bool wasLoad = true;
  for (Instruction &instruction : sequence.instructions) {
    if (instruction.opcode >= Opcode::Boundary)
      flush();
    if (instruction.opcode != Opcode::Access)
      continue;
    const MemoryAccess &access = program.accesses[instruction.index];
    if (access.space != cost::MemorySpace::Shared)
      continue;
    if (std::exchange(wasLoad, access.isLoad()) != access.isLoad())
      flush();
    const Address &address = access.address;
    if (access.bytes >= 4 && access.bytes < width && !access.isOpaque &&
        !access.isAsync && access.kind != cost::AccessKind::Atomic)
      chunks[{access.region, access.isLoad(), address.buffer, address.varying,
              address.uniform, address.constant & -int64_t(width)}]
          .push_back(&instruction);
  }
  flush();
}

void model::combineInstructions(Program &program) {
  for (Sequence &sequence : program.sequences) {
    contract(program, sequence);
    widenSharedAccesses(program, sequence, 16);
    widenSharedAccesses(program, sequence, 8);
  }
}
