//===- Fingerprint.cpp - Stable hashes of kernel bodies -------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Report/Annotation.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace tilecast;

template <typename T>
uint64_t Fingerprinter::hashText(T printable) {
  auto [entry, isNew] = textHashes.try_emplace(printable.getAsOpaquePointer());
  if (isNew) {
    SmallString<128> text;
    llvm::raw_svector_ostream os(text);
    os << printable;
    entry->second = llvm::xxh3_64bits(text);
  }
  return entry->second;
}

/// The place that a `gpu.launch` gives this id or size among its arguments.
static std::optional<unsigned> getLaunchArgumentNumber(Operation *op) {
  auto at = [](unsigned first) {
    return
        [=](auto id) { return first + llvm::to_underlying(id.getDimension()); };
  };
  return llvm::TypeSwitch<Operation *, std::optional<unsigned>>(op)
      .Case<gpu::BlockIdOp>(at(0))
      .Case<gpu::ThreadIdOp>(at(3))
      .Case<gpu::GridDimOp>(at(6))
      .Case<gpu::BlockDimOp>(at(9))
      .Default(std::nullopt);
}

std::string Fingerprinter::compute(Operation *kernel) {
  constexpr unsigned numIds = gpu::LaunchOp::kNumConfigRegionAttributes;
  SmallVector<llvm::support::ulittle64_t, 0> words;
  auto add = [&](uint64_t word) { words.emplace_back(word); };
  // Values and blocks are numbered as they first appear.
  DenseMap<const void *, uint64_t> numbers;
  auto addNumber = [&](const void *item) {
    add(numbers.try_emplace(item, numIds + numbers.size()).first->second);
  };

  // Constants and ids count where they are used, wherever they are defined.
  auto addOperand = [&](Value value) {
    add(hashText(value.getType()));
    Attribute constant;
    if (matchPattern(value, m_Constant(&constant)))
      return add(hashText(constant));
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (isa<gpu::LaunchOp>(argument.getOwner()->getParentOp()) &&
          argument.getOwner()->isEntryBlock() &&
          argument.getArgNumber() < numIds)
        return add(argument.getArgNumber());
    } else if (auto number = getLaunchArgumentNumber(value.getDefiningOp())) {
      return add(*number);
    }
    addNumber(value.getAsOpaquePointer());
  };

  kernel->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>() || getLaunchArgumentNumber(op) ||
        isa<gpu::TerminatorOp, gpu::ReturnOp>(op))
      return;
    add(hashText(op->getName()));
    addNumber(op->getBlock());
    llvm::for_each(op->getOperands(), addOperand);
    llvm::for_each(op->getResults(), addOperand);
    llvm::for_each(op->getSuccessors(), addNumber);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), addOperand);
    Attribute properties = op->getPropertiesAsAttribute();
    if (auto fields = dyn_cast_or_null<DictionaryAttr>(properties)) {
      // A flag that is off is not printed, and is absent when parsed back.
      for (NamedAttribute field : fields) {
        auto flag = dyn_cast<BoolAttr>(field.getValue());
        if (flag && !flag.getValue())
          continue;
        add(hashText(field.getName()));
        add(hashText(field.getValue()));
      }
    } else if (properties) {
      add(hashText(properties));
    }
    for (NamedAttribute attribute : op->getDiscardableAttrs()) {
      if (attribute.getName() == loopsAttrName)
        continue;
      add(hashText(attribute.getName()));
      add(hashText(attribute.getValue()));
    }
  });

  ArrayRef bytes(reinterpret_cast<const uint8_t *>(words.data()),
                 words.size_in_bytes());
  return llvm::utohexstr(llvm::xxh3_64bits(bytes), /*LowerCase=*/true, 16);
}
