//===- Intel.cpp - Costs of xegpu and xevm --------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// XeGPU code is written at one of three levels, and the same op means the work
// of a workgroup, of a subgroup or of one lane. The level holds for every
// vector in the function, those of `arith` and `math` too.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "mlir/Dialect/LLVMIR/XeVMDialect.h"
#include "mlir/Dialect/XeGPU/IR/XeGPU.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::opcosts;

/// The block and matrix instructions are defined for this many lanes.
static constexpr unsigned subgroup = 16;

/// The value that an XeGPU load or store moves.
static Value getMoved(Operation *op) {
  return op->getNumResults() ? op->getResult(0) : op->getOperand(0);
}

static bool isWorkgroupLayout(Attribute attribute) {
  auto layout = dyn_cast_if_present<xegpu::DistributeLayoutAttr>(attribute);
  return layout && layout.isForWorkgroup();
}

static bool isForWorkgroup(Operation *op) {
  for (Type type : op->getResultTypes())
    if (auto descriptor = dyn_cast<xegpu::TensorDescType>(type))
      if (isWorkgroupLayout(descriptor.getLayout()))
        return true;
  auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op);
  return (anchor && isWorkgroupLayout(anchor.getAnchorLayout())) ||
         llvm::any_of(op->getDiscardableAttrs(), [](NamedAttribute attribute) {
           return isWorkgroupLayout(attribute.getValue());
         });
}

/// Whether `op`'s vectors are one lane's share, if its types tell.
static std::optional<bool> isForLane(Operation *op) {
  if (auto dpas = dyn_cast<xegpu::DpasOp>(op))
    return dpas.getLhsType().getRank() == 1;
  if (!isa<xegpu::LoadNdOp, xegpu::StoreNdOp, xegpu::LoadGatherOp,
           xegpu::StoreScatterOp>(op))
    return std::nullopt;
  auto elements = static_cast<int64_t>(getNumElements(getMoved(op).getType()));
  for (Type type : op->getOperandTypes())
    if (auto descriptor = dyn_cast<xegpu::TensorDescType>(type))
      return elements <
             descriptor.getNumElements() *
                 (descriptor.isScattered() ? 1 : descriptor.getArrayLength());
  // The mask comes last, and has an element for each lane.
  return getNumElements(op->getOperands().back().getType()) == 1;
}

unsigned opcosts::computeXeVectorGroup(Operation *function) {
  if (!function->getContext()->getLoadedDialect<xegpu::XeGPUDialect>())
    return 1;
  bool hasWorkgroupOp = false, hasSubgroupOp = false, hasLaneOp = false;
  function->walk([&](Operation *op) {
    hasWorkgroupOp |= isForWorkgroup(op);
    if (std::optional<bool> isLane = isForLane(op))
      (*isLane ? hasLaneOp : hasSubgroupOp) = true;
  });
  if (hasWorkgroupOp)
    return cost::wholeBlock;
  // In a vector-compute kernel, each work item is a whole hardware thread.
  if (hasLaneOp || function->hasAttr("VectorComputeFunctionINTEL"))
    return 1;
  return hasSubgroupOp ? subgroup : 1;
}

//===----------------------------------------------------------------------===//
// xegpu
//===----------------------------------------------------------------------===//

static AccessSpec getXeAccess(Operation *op, OpCostBuilder &builder,
                              AccessKind kind, Value base, Type type) {
  AccessSpec access = getAccess(kind, base, type);
  access.group = builder.getVectorGroup(op);
  auto descriptor = dyn_cast<xegpu::TensorDescType>(base.getType());
  if (isa<xegpu::MemDescType>(base.getType()) ||
      (descriptor && descriptor.getMemorySpace() == xegpu::MemorySpace::SLM))
    access.space = MemorySpace::Shared;
  else if (!isa<MemRefType>(base.getType()))
    access.space = MemorySpace::Global;
  return access;
}

/// The descriptor is a load's first operand, and follows a store's value.
static Value getBase(Operation *op, AccessKind kind) {
  return op->getOperand(kind == AccessKind::Store);
}

template <AccessKind kind>
static LogicalResult describeBlockAccess(Operation *op,
                                         OpCostBuilder &builder) {
  return addAccess(builder, getXeAccess(op, builder, kind, getBase(op, kind),
                                        getMoved(op).getType()));
}

/// Each element of `mask` stands for one chunk of the value.
template <typename OpT, AccessKind kind>
static LogicalResult describeScattered(Operation *op, OpCostBuilder &builder) {
  Value mask = cast<OpT>(op).getMask();
  AccessSpec access =
      getXeAccess(op, builder, kind, getBase(op, kind), getMoved(op).getType());
  if (access.elementBits == 0)
    return failure();
  uint64_t lanes = getNumElements(mask.getType());
  if (isForLane(op).value_or(false) && lanes > 1) {
    // One lane's chunk, under the mask of the whole subgroup.
    access.group *= lanes;
  } else {
    access.elements /= lanes;
  }
  addMaskedAccesses(builder, access, mask);
  return success();
}

static LogicalResult describeDpas(xegpu::DpasOp op, OpCostBuilder &builder) {
  VectorType a = op.getLhsType();
  unsigned bits = getElementBits(a);
  uint64_t results = op.getResultType().getNumElements();
  // A lane has a column of the result, and a row of A is 256 bits.
  if (a.getRank() == 1)
    return addMatrixProduct(builder, results, subgroup, 256 / bits, bits,
                            subgroup);
  return addMatrixProduct(builder, results, 1,
                          a.getNumElements() / a.getDimSize(0), bits,
                          builder.getVectorGroup(op));
}

static LogicalResult describeConvertLayout(xegpu::ConvertLayoutOp op,
                                           OpCostBuilder &builder) {
  xegpu::DistributeLayoutAttr from = op.getInputLayout();
  xegpu::DistributeLayoutAttr to = op.getTargetLayout();
  Type type = op.getType();
  // Values that change their subgroup go through shared memory.
  if (from.getEffectiveSgLayoutAsInt() != to.getEffectiveSgLayoutAsInt() ||
      from.getEffectiveSgDataAsInt() != to.getEffectiveSgDataAsInt()) {
    for (AccessKind kind : {AccessKind::Store, AccessKind::Load}) {
      AccessSpec access = getXeAccess(op, builder, kind, op.getSource(), type);
      access.space = MemorySpace::Shared;
      builder.addAccess(access);
    }
    builder.addWork({WorkKind::Barrier});
  } else if (from.getEffectiveLaneLayoutAsInt() !=
                 to.getEffectiveLaneLayoutAsInt() ||
             from.getEffectiveLaneDataAsInt() !=
                 to.getEffectiveLaneDataAsInt()) {
    addWork(op, builder, WorkKind::Shuffle, type, getNumElements(type));
  }
  return success();
}

static constexpr Rule xegpuRules[] = {
    {"create_nd_tdesc create_tdesc create_mem_desc update_nd_offset "
     "update_offset",
     isView},
    {"load_nd load_matrix", describeBlockAccess<AccessKind::Load>},
    {"store_nd store_matrix", describeBlockAccess<AccessKind::Store>},
    {"load", describeScattered<xegpu::LoadGatherOp, AccessKind::Load>},
    {"store", describeScattered<xegpu::StoreScatterOp, AccessKind::Store>},
    {"atomic_rmw", describeScattered<xegpu::AtomicRMWOp, AccessKind::Atomic>},
    {"dpas", typed<describeDpas>},
    {"convert_layout", typed<describeConvertLayout>},
    {"alloc_nbarrier init_nbarrier", isFree},
    {"nbarrier_wait", once<WorkKind::Barrier>},
    {"nbarrier_arrive fence", once<WorkKind::Fence>},
    {"prefetch prefetch_nd", once<WorkKind::Other>},
};

//===----------------------------------------------------------------------===//
// xevm
//===----------------------------------------------------------------------===//

/// Each lane moves its own share of the block.
static LogicalResult describeBlockLoad(Operation *op, OpCostBuilder &builder) {
  return addAccess(builder, getAccess(AccessKind::Load, op->getOperand(0),
                                      op->getResult(0).getType()));
}

static LogicalResult describeBlockStore(Operation *op, OpCostBuilder &builder) {
  return addAccess(builder, getAccess(AccessKind::Store, op->getOperand(0),
                                      op->getOperands().back().getType()));
}

static LogicalResult describeMma(xevm::MMAOp op, OpCostBuilder &builder) {
  xevm::MMAShapeAttr shape = op.getShape();
  return addMatrixProduct(builder, shape.getM(), shape.getN(), shape.getK(),
                          getNamedTypeBits(stringifyEnum(op.getTypes().getA())),
                          subgroup);
}

static constexpr Rule xevmRules[] = {
    {"local_id.* local_size.* group_id.* group_count.* lane_id subgroup_id "
     "subgroup_size",
     isFree},
    {"blockload blockload2d", describeBlockLoad},
    {"blockstore blockstore2d", describeBlockStore},
    {"mma", typed<describeMma>},
    {"memfence", once<WorkKind::Fence>},
    {"prefetch blockprefetch2d", once<WorkKind::Other>},
};

Tables opcosts::getIntelTables() {
  return {{"xegpu.", xegpuRules}, {"xevm.", xevmRules}};
}
