//===- OpCostsTest.cpp - Which ops have a cost, and adding one ------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Analysis/KernelCost.h"
#include "tilecast/Cost/Counts.h"
#include "tilecast/Dialect/CostOpInterface.h"

#include "gmock/gmock.h"

using namespace mlir;
using namespace tilecast;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {

/// The ops of `DialectT` with no cost, but for those that the analysis handles
/// itself: constants, terminators and ops with regions.
template <typename DialectT>
std::vector<std::string> getOpsWithoutCost() {
  DialectRegistry registry;
  registerCostExternalModels(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  Dialect *dialect = context.getOrLoadDialect<DialectT>();
  std::vector<std::string> names;
  for (RegisteredOperationName op : context.getRegisteredOperations())
    if (&op.getDialect() == dialect && !op.hasInterface<CostOpInterface>() &&
        !op.hasTrait<OpTrait::ConstantLike>() &&
        !op.hasTrait<OpTrait::IsTerminator>() &&
        op.hasTrait<OpTrait::ZeroRegions>())
      names.push_back(op.stripDialect().str());
  llvm::sort(names);
  return names;
}

// A misspelt name in a table of rules shows up here.
TEST(OpCosts, CoverTheirDialects) {
  EXPECT_THAT(getOpsWithoutCost<arith::ArithDialect>(), IsEmpty());
  EXPECT_THAT(getOpsWithoutCost<math::MathDialect>(), IsEmpty());
  EXPECT_THAT(getOpsWithoutCost<index::IndexDialect>(), IsEmpty());
  EXPECT_THAT(getOpsWithoutCost<complex::ComplexDialect>(), IsEmpty());
  EXPECT_THAT(getOpsWithoutCost<affine::AffineDialect>(), IsEmpty());
  EXPECT_THAT(getOpsWithoutCost<memref::MemRefDialect>(),
              ElementsAre("global", "realloc"));
  EXPECT_THAT(getOpsWithoutCost<vector::VectorDialect>(),
              ElementsAre("scalable.extract", "scalable.insert", "vscale"));
  EXPECT_THAT(getOpsWithoutCost<nvgpu::NVGPUDialect>(),
              ElementsAre("tma.create.descriptor"));
  EXPECT_THAT(getOpsWithoutCost<amdgpu::AMDGPUDialect>(),
              ElementsAre("tensor_load_to_lds", "tensor_store_from_lds"));
}

/// `user.sum %memref`: adds up a row of `f32`.
class SumOp : public Op<SumOp, OpTrait::OneOperand> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SumOp)
  using Op::Op;
  static StringRef getOperationName() { return "user.sum"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

struct UserDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(UserDialect)
  explicit UserDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<UserDialect>()) {
    addOperations<SumOp>();
  }
  static StringRef getDialectNamespace() { return "user"; }
};

struct SumCost : CostOpInterface::ExternalModel<SumCost, SumOp> {
  LogicalResult describeCost(Operation *op, OpCostBuilder &builder) const {
    Value row = op->getOperand(0);
    builder.repeat(builder.getSize(row, 0), [&](const sym::Expr &i) {
      builder.addAccess({cost::AccessKind::Load, row, {{i}}, 32});
      builder.addWork({cost::WorkKind::FloatAdd});
    });
    return success();
  }
};

/// The totals of 2 * 32 threads that each sum a row of 100.
cost::Totals computeSumTotals(DialectRegistry &registry) {
  registry.insert<UserDialect, gpu::GPUDialect>();
  registerCostExternalModels(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  auto module = parseSourceString<ModuleOp>(R"mlir(
    gpu.module @m {
      gpu.func @k(%row: memref<?xf32>) kernel {
        "user.sum"(%row) : (memref<?xf32>) -> ()
        gpu.return
      }
    })mlir",
                                            &context);
  cost::Kernel tree = computeKernelCost(findKernels(*module).front())->tree;
  cost::Launch launch;
  launch.grid = {2, 1, 1};
  launch.block = {32, 1, 1};
  launch.arguments = {cost::BufferArgument{{100}}};
  return computeTotals(tree, cantFail(cost::bind(tree, launch)));
}

TEST(OpCosts, AUsersOpIsUnknownWithoutAModel) {
  DialectRegistry registry;
  cost::Totals totals = computeSumTotals(registry);
  EXPECT_FALSE(totals.isExact());
  EXPECT_THAT(totals.unknowns, ElementsAre(testing::HasSubstr("user.sum")));
}

TEST(OpCosts, AUsersDialectAddsItsOwn) {
  DialectRegistry registry;
  registry.addExtension(+[](MLIRContext *context, UserDialect *) {
    SumOp::attachInterface<SumCost>(*context);
  });
  cost::Totals totals = computeSumTotals(registry);
  EXPECT_TRUE(totals.isExact());
  EXPECT_TRUE(totals.counts[cost::Metric::Flops] == 6400);
  EXPECT_TRUE(totals.counts[cost::Metric::GlobalLoadBytes] == 25600);
}

} // namespace
