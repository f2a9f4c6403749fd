//===- Amd.cpp - Costs of amdgpu and rocdl --------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::opcosts;

/// MFMA exists only on chips whose wavefronts have 64 lanes.
static constexpr unsigned mfmaLanes = 64;

/// The lanes that share the result of a WMMA op. A result of 16 bits may fill
/// only half of its registers, so its size does not tell.
static unsigned getWmmaLanes(Operation *op, uint64_t m, uint64_t n) {
  Type type = op->getResult(0).getType();
  return getElementBits(type) == 32 && m * n == 64 * getNumElements(type) ? 64
                                                                          : 32;
}

/// An MFMA op computes as many products at once as fill its result.
static LogicalResult addMfma(Operation *op, OpCostBuilder &builder, uint64_t k,
                             unsigned bits) {
  return addMatrixProduct(builder, getNumElements(op->getResult(0).getType()),
                          mfmaLanes, k, bits, mfmaLanes);
}

static LogicalResult addCopyToLds(OpCostBuilder &builder, AccessSpec load,
                                  AccessSpec store) {
  load.isAsync = store.isAsync = true;
  load.space = MemorySpace::Global;
  store.space = MemorySpace::Shared;
  return success(succeeded(addAccess(builder, load)) &&
                 succeeded(addAccess(builder, store)));
}

/// The value that a buffer op moves: its result, or else its first operand.
static Type getMovedType(Operation *op) {
  return op->getNumResults() ? op->getResult(0).getType()
                             : op->getOperand(0).getType();
}

//===----------------------------------------------------------------------===//
// amdgpu
//===----------------------------------------------------------------------===//

template <typename OpT>
static LogicalResult describeMfma(Operation *op, OpCostBuilder &builder) {
  auto mfma = cast<OpT>(op);
  return addMfma(op, builder, mfma.getK(),
                 getElementBits(mfma.getSourceA().getType()));
}

template <typename OpT>
static LogicalResult describeWmma(Operation *op, OpCostBuilder &builder) {
  auto wmma = cast<OpT>(op);
  return addMatrixProduct(builder, wmma.getM(), wmma.getN(), wmma.getK(),
                          getElementBits(wmma.getSourceA().getType()),
                          getWmmaLanes(op, wmma.getM(), wmma.getN()));
}

template <typename OpT, AccessKind kind = AccessKind::Atomic>
static LogicalResult describeBuffer(Operation *op, OpCostBuilder &builder) {
  auto buffer = cast<OpT>(op);
  Indices indices = getValues(builder, buffer.getIndices());
  if (!indices.empty()) {
    indices.back() += static_cast<int32_t>(buffer.getIndexOffset().value_or(0));
    if (Value offset = buffer.getSgprOffset())
      indices.back() += builder.getValue(offset);
  }
  return addAccess(builder, getAccess(kind, buffer.getMemref(),
                                      getMovedType(op), std::move(indices)));
}

static LogicalResult describeGatherToLds(amdgpu::GatherToLDSOp op,
                                         OpCostBuilder &builder) {
  return addCopyToLds(
      builder,
      getAccess(AccessKind::Load, op.getSrc(), op.getTransferType(),
                getValues(builder, op.getSrcIndices())),
      getAccess(AccessKind::Store, op.getDst(), op.getTransferType()));
}

static LogicalResult describeTransposeLoad(amdgpu::TransposeLoadOp op,
                                           OpCostBuilder &builder) {
  return addAccess(builder,
                   getAccess(AccessKind::Load, op.getSrc(), op.getType(),
                             getValues(builder, op.getSrcIndices())));
}

static constexpr Rule amdgpuRules[] = {
    {"mfma", describeMfma<amdgpu::MFMAOp>},
    {"scaled_mfma", describeMfma<amdgpu::ScaledMFMAOp>},
    {"sparse_mfma", describeMfma<amdgpu::SparseMFMAOp>},
    {"wmma", describeWmma<amdgpu::WMMAOp>},
    {"scaled_wmma", describeWmma<amdgpu::ScaledWMMAOp>},
    {"raw_buffer_load",
     describeBuffer<amdgpu::RawBufferLoadOp, AccessKind::Load>},
    {"raw_buffer_store",
     describeBuffer<amdgpu::RawBufferStoreOp, AccessKind::Store>},
    {"raw_buffer_atomic_cmpswap",
     describeBuffer<amdgpu::RawBufferAtomicCmpswapOp>},
    {"raw_buffer_atomic_fadd", describeBuffer<amdgpu::RawBufferAtomicFaddOp>},
    {"raw_buffer_atomic_fmax", describeBuffer<amdgpu::RawBufferAtomicFmaxOp>},
    {"raw_buffer_atomic_smax", describeBuffer<amdgpu::RawBufferAtomicSmaxOp>},
    {"raw_buffer_atomic_umin", describeBuffer<amdgpu::RawBufferAtomicUminOp>},
    {"gather_to_lds", typed<describeGatherToLds>},
    {"transpose_load", typed<describeTransposeLoad>},
    {"fat_raw_buffer_cast", isView},
    {"lds_barrier", once<WorkKind::Barrier>},
    {"memory_counter_wait", once<WorkKind::Fence>},
    {"dpp swizzle_bitmode permlane_swap", perElement<WorkKind::Shuffle>},
    {"ext_packed_fp8 packed_* scaled_ext_packed*",
     perElement<WorkKind::Convert>},
    {"make_*", once<WorkKind::IntAlu>},
    {"sched_barrier", isFree},
};

//===----------------------------------------------------------------------===//
// rocdl
//===----------------------------------------------------------------------===//

/// The name holds the shape and then the inputs' type, as in
/// `mfma.f32.32x32x8f16` and `wmma.f32.16x16x64.fp8_bf8`.
static LogicalResult describeNamedMatrixOp(Operation *op,
                                           OpCostBuilder &builder) {
  StringRef name = op->getName().stripDialect(), rest = name;
  uint64_t m, n, k;
  while (!rest.empty() && !llvm::isDigit(rest.front()))
    rest = rest.split('.').second;
  if (rest.consumeInteger(10, m) || !rest.consume_front("x") ||
      rest.consumeInteger(10, n) || !rest.consume_front("x") ||
      rest.consumeInteger(10, k) || op->getNumResults() != 1)
    return failure();
  unsigned bits = getNamedTypeBits(rest.ltrim('.').take_while(llvm::isAlnum));
  if (name.starts_with("wmma"))
    return addMatrixProduct(builder, m, n, k, bits, getWmmaLanes(op, m, n));
  return addMfma(op, builder, k, bits);
}

/// The resource follows the values that the op writes.
template <AccessKind kind, unsigned resource>
static LogicalResult describeRawBuffer(Operation *op, OpCostBuilder &builder) {
  AccessSpec access =
      getAccess(kind, op->getOperand(resource), getMovedType(op));
  access.space = MemorySpace::Global;
  return addAccess(builder, access);
}

static LogicalResult describePointerLoad(Operation *op,
                                         OpCostBuilder &builder) {
  return addAccess(builder, getAccess(AccessKind::Load, op->getOperand(0),
                                      getMovedType(op), Indices()));
}

/// The size is in the name (`.b128`), an attribute, or the third operand.
static LogicalResult describeLoadToLds(Operation *op, OpCostBuilder &builder) {
  std::optional<int64_t> bytes;
  int64_t bits;
  if (!op->getName().getStringRef().rsplit(".b").second.getAsInteger(10, bits))
    bytes = bits / 8;
  else if (auto size = op->getAttrOfType<IntegerAttr>("size"))
    bytes = size.getInt();
  else
    bytes = builder.getValue(op->getOperand(2)).getInt64();
  if (!bytes || *bytes <= 0)
    return failure();
  auto count = static_cast<uint64_t>(*bytes);
  return addCopyToLds(
      builder, {AccessKind::Load, op->getOperand(0), std::nullopt, 8, count},
      {AccessKind::Store, op->getOperand(1), std::nullopt, 8, count});
}

static constexpr Rule rocdlRules[] = {
    {"workitem.id.* workgroup.* grid.dim.* cluster.id.* wavefrontsize "
     "sched.* iglp.opt",
     isFree},
    {"mfma.* smfmac.* wmma.*", describeNamedMatrixOp},
    {"raw.buffer.load raw.ptr.buffer.load",
     describeRawBuffer<AccessKind::Load, 0>},
    {"raw.buffer.store raw.ptr.buffer.store",
     describeRawBuffer<AccessKind::Store, 1>},
    {"raw.buffer.atomic.cmpswap raw.ptr.buffer.atomic.cmpswap",
     describeRawBuffer<AccessKind::Atomic, 2>},
    {"raw.buffer.atomic.* raw.ptr.buffer.atomic.*",
     describeRawBuffer<AccessKind::Atomic, 1>},
    {"ds.read.tr* ds.load.tr* global.load.tr*", describePointerLoad},
    {"load.to.lds global.load.lds raw.ptr.buffer.load.lds "
     "global.load.async.to.lds.* cluster.load.async.to.lds.*",
     describeLoadToLds},
    {"make.buffer.rsrc", isView},
    {"barrier s.barrier s.barrier.wait", once<WorkKind::Barrier>},
    {"s.wait* s.barrier.* ds.atomic.*", once<WorkKind::Fence>},
    {"ballot ds_bpermute ds_swizzle permlane* readlane readfirstlane "
     "update.dpp",
     once<WorkKind::Shuffle>},
    {"mbcnt.*", once<WorkKind::IntAlu>},
    {"cvt.*", perElement<WorkKind::Convert>},
    {"fmed3", perElement<WorkKind::FloatAdd, WorkKind::FloatAdd>},
    {"s.nop s.setprio s.get.* s.wakeup.barrier flat.prefetch global.prefetch",
     once<WorkKind::Other>},
};

Tables opcosts::getAmdTables() {
  return {{"amdgpu.", amdgpuRules},
          {"rocdl.", rocdlRules},
          {"rocdl.", getMathFunctionRules()}};
}
