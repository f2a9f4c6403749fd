//===- Scheduling.cpp - Loads in flight, and the registers they take ------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

/// Registers that hold no value of the program: the stack pointer, those that
/// ptxas reserves, and temporaries.
static constexpr double fixedRegisters = 8;
/// ptxas fills registers with early loads up to this, at which it still has
/// full occupancy.
static constexpr double freeRegisters = 32;

/// What ptxas saves beyond that, by computing values again.
static constexpr double squeezedRegisters = 7;

static double getWords(unsigned bits) { return double(divideCeil(bits, 32u)); }

/// Finds the loads that wait for stores, and those that are in flight together.
/// Returns the registers that the largest batch of loads fills.
static double findBatches(Program &program, Sequence &sequence) {
  SmallVector<const MemoryAccess *> stores;
  for (const Instruction &instruction : sequence.instructions)
    if (instruction.opcode == Opcode::Access) {
      const MemoryAccess &store = program.accesses[instruction.index];
      if (!store.isLoad() &&
          (stores.empty() || !stores.back()->address.hasBaseOf(store.address)))
        stores.push_back(&store);
    }

  SmallVector<MemoryAccess *> batch;
  double largest = 0;
  auto close = [&](double runs) {
    SmallDenseMap<unsigned, double> loadsOfBuffer;
    double words = 0;
    for (MemoryAccess *load : batch) {
      ++loadsOfBuffer[load->address.buffer];
      words += load->isAsync ? 0 : runs * getWords(load->bytes * 8);
    }
    for (MemoryAccess *load : batch)
      load->batch = loadsOfBuffer[load->address.buffer];
    largest = std::max(largest, words);
    batch.clear();
  };
  for (const Instruction &instruction : sequence.instructions) {
    bool endsBatch = instruction.opcode >= Opcode::Boundary;
    if (instruction.opcode == Opcode::Access) {
      MemoryAccess &access = program.accesses[instruction.index];
      if (access.isLoad()) {
        access.followsStores = any_of(stores, [&](const MemoryAccess *store) {
          return mayAlias(access, *store);
        });
        batch.push_back(&access);
      } else {
        endsBatch = any_of(batch, [&](const MemoryAccess *load) {
          return mayAlias(*load, access);
        });
      }
    }
    if (endsBatch) {
      close(1);
      sequence.isOneBatch = false;
    }
  }
  close(sequence.isOneBatch ? sequence.interleave.most : 1);
  return largest;
}

/// Whether ptxas knows the size of a block, and would gain occupancy by saving
/// registers. Blocks of one warp run into another limit first.
static bool savesRegisters(const Program &program) {
  double threads = 1;
  for (const sym::Expr &size : program.signature.block)
    threads *= double(size.getInt64().value_or(0));
  return threads > 32;
}

/// An early load needs registers for its result, for its address unless that is
/// a constant from another's, and for its guard. A guarded load whose value is
/// only stored stays near its store if that is under the same guard, or if
/// ptxas saves registers.
static void weighLoads(Program &program, const Sequence &sequence) {
  // The region of the store that each value goes to.
  DenseMap<unsigned, unsigned> stored;
  for (const Instruction &instruction : reverse(sequence.instructions)) {
    unsigned region = none;
    if (instruction.opcode == Opcode::Rename && instruction.result != none)
      region = stored.lookup_or(instruction.result, none);
    else if (instruction.opcode == Opcode::Access &&
             !program.accesses[instruction.index].isLoad())
      region = instruction.region;
    if (region != none)
      for (Use operand : instruction.operands)
        stored[operand.value] = region;
  }

  DenseSet<std::tuple<unsigned, unsigned, unsigned>> bases;
  for (const Instruction &instruction : sequence.instructions) {
    if (instruction.opcode != Opcode::Access)
      continue;
    MemoryAccess &load = program.accesses[instruction.index];
    const Address &address = load.address;
    load.windowWords = load.isAsync ? 0.01 : getWords(load.bytes * 8);
    if (!load.isLoad() || !load.isGlobal() || load.isAsync)
      continue;
    if (bases.insert({address.buffer, address.varying, address.uniform}).second)
      load.windowWords += 0.5;
    if (load.region == sequence.region ||
        program.regions[load.region].usage.issue > predicationLimit)
      continue;
    unsigned store = stored.lookup_or(instruction.result, none);
    load.windowWords += store == none             ? 0.5
                        : savesRegisters(program) ? 8
                        : store == load.region    ? 4
                                                  : 1;
  }
}

/// The registers that a loop holds for its counter and its pointers.
static double countAddressRegisters(const Program &program,
                                    const Sequence &sequence) {
  DenseSet<std::tuple<unsigned, unsigned, unsigned>> bases;
  double words = 0;
  for (const Instruction &instruction : sequence.instructions) {
    if (instruction.opcode != Opcode::Access)
      continue;
    const MemoryAccess &access = program.accesses[instruction.index];
    const Address &address = access.address;
    if (bases.insert({address.buffer, address.varying, address.uniform}).second)
      words += access.isGlobal() ? 2 : 1;
  }
  // Outside loops, an address is computed where it is used.
  return sequence.parent == none ? std::min(words, 6.)
                                 : 2 + std::min(words, 12 + words / 2);
}

/// Sets the pressure of a sequence and those inside it, in program order and
/// with `outside` registers live throughout.
static void computePressure(Program &program, unsigned id, double outside,
                            std::vector<unsigned> &liveBits) {
  Sequence &sequence = program.sequences[id];
  outside += countAddressRegisters(program, sequence);
  // Values from outside are counted there, as operands of the loop.
  BitVector own(program.valueBits.size());
  for (const Instruction &instruction : sequence.instructions)
    if (instruction.result != none)
      own.set(instruction.result);
  for (const Carried &carried : sequence.carried)
    own.set(carried.argument);

  double live = 0;
  auto setBits = [&](unsigned value, unsigned bits) {
    live += getWords(bits) - getWords(liveBits[value]);
    liveBits[value] = bits;
  };
  auto use = [&](Use operand) {
    if (operand.value != none && own.test(operand.value))
      setBits(operand.value, std::min(program.valueBits[operand.value],
                                      liveBits[operand.value] + operand.bits));
  };
  for (const Carried &carried : sequence.carried)
    use(carried.next);
  double peak = live;
  for (const Instruction &instruction : reverse(sequence.instructions)) {
    if (instruction.result != none)
      setBits(instruction.result, 0);
    double after = live;
    for (Use operand : instruction.operands)
      use(operand);
    if (instruction.opcode == Opcode::Loop) {
      // Initial values become the carried ones, which the body counts.
      double carriedWords = 0;
      for (const Carried &carried :
           program.sequences[instruction.index].carried)
        carriedWords += getWords(program.valueBits[carried.argument]);
      computePressure(program, instruction.index,
                      outside + std::max(after, live - carriedWords), liveBits);
    }
    peak = std::max(peak, live);
  }
  sequence.pressure = outside + peak;
}

void model::schedule(Program &program) {
  std::vector<unsigned> liveBits(program.valueBits.size());
  computePressure(program, 0, fixedRegisters + program.registers, liveBits);

  program.registers = 0;
  for (Sequence &sequence : program.sequences) {
    double early = findBatches(program, sequence);
    double wanted = sequence.pressure + std::min(early, 24.);
    program.registers =
        std::max({program.registers, std::min(wanted, freeRegisters),
                  sequence.pressure + std::min(early, sequence.pressure / 8)});
    for (const Instruction &instruction : sequence.instructions) {
      program.regions[instruction.region].usage.add(instruction.usage);
      program.codeSize += instruction.usage.issue * sequence.interleave.most;
    }
    weighLoads(program, sequence);
  }
  program.loadWindow = std::max(16., program.registers * 0.4);
  if (program.registers > freeRegisters)
    program.registers =
        std::max(program.registers - squeezedRegisters, freeRegisters);
}
