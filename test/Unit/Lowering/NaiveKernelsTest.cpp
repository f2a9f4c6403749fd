//===- NaiveKernelsTest.cpp - Naive kernels against their ops -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "tilecast/Executor/Comparison.h"
#include "tilecast/Lowering/Lowering.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace tilecast;

/// Executes the function in `text` as it is, and as naive kernels: `launches`
/// of them, and as a reference `extraLaunches` more.
static void expectSameResults(StringRef text, unsigned launches = 1,
                              unsigned extraLaunches = 0) {
  for (bool accumulateInF64 : {false, true}) {
    MLIRContext context(MLIRContext::Threading::DISABLED);
    context.loadDialect<func::FuncDialect, linalg::LinalgDialect>();
    auto original = parseSourceString<ModuleOp>(text, &context);
    ASSERT_TRUE(original);
    OwningOpRef<ModuleOp> lowered = original->clone();
    PassManager pm(&context);
    pm.addPass(createNaiveKernelsPass(accumulateInF64));
    ASSERT_TRUE(succeeded(pm.run(*lowered)));
    EXPECT_FALSE(hasHostLinalgOps(*lowered));

    exec::Inputs inputs;
    inputs.dynamicSize = 19;
    exec::Comparison comparison = exec::compareFunctions(
        lowered->lookupSymbol<func::FuncOp>("f"),
        original->lookupSymbol<func::FuncOp>("f"), inputs);
    EXPECT_FALSE(comparison.problem);
    EXPECT_EQ(comparison.launches,
              launches + (accumulateInF64 ? extraLaunches : 0));
    EXPECT_GT(comparison.elements, 0U);
    EXPECT_EQ(comparison.mismatches, 0U);
  }
}

TEST(NaiveKernels, DynamicMatmulOfMixedTypes) {
  expectSameResults(R"(
    func.func @f(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
      linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>)
                    outs(%c : memref<?x?xf32>)
      return
    })");
}

TEST(NaiveKernels, StridedConvolution) {
  expectSameResults(R"(
    func.func @f(%x: memref<2x9x3xf32>, %w: memref<3x3x5xf32>,
                 %y: memref<2x4x5xf32>) {
      linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
          ins(%x, %w : memref<2x9x3xf32>, memref<3x3x5xf32>)
          outs(%y : memref<2x4x5xf32>)
      return
    })");
}

TEST(NaiveKernels, TwoResultsAndAnIndex) {
  expectSameResults(R"(
    func.func @f(%x: memref<7x9xf32>, %best: memref<7xf32>, %at: memref<7xi32>) {
      linalg.generic {
          indexing_maps = [affine_map<(i, j) -> (i, j)>,
                           affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
          iterator_types = ["parallel", "reduction"]}
          ins(%x : memref<7x9xf32>)
          outs(%best, %at : memref<7xf32>, memref<7xi32>) {
      ^bb0(%value: f32, %max: f32, %position: i32):
        %j = linalg.index 1 : index
        %here = arith.index_cast %j : index to i32
        %better = arith.cmpf ogt, %value, %max : f32
        %0 = arith.select %better, %value, %max : f32
        %1 = arith.select %better, %here, %position : i32
        linalg.yield %0, %1 : f32, i32
      }
      return
    })");
}

TEST(NaiveKernels, OverlappingOutputsRunInOneThread) {
  expectSameResults(R"(
    func.func @f(%x: memref<5x3xf32>, %y: memref<7xf32>) {
      linalg.generic {
          indexing_maps = [affine_map<(i, j) -> (i, j)>,
                           affine_map<(i, j) -> (i + j)>],
          iterator_types = ["parallel", "reduction"]}
          ins(%x : memref<5x3xf32>) outs(%y : memref<7xf32>) {
      ^bb0(%value: f32, %sum: f32):
        %0 = arith.addf %value, %sum : f32
        linalg.yield %0 : f32
      }
      return
    })");
}

TEST(NaiveKernels, MapWithACapturedScalar) {
  expectSameResults(R"(
    func.func @f(%s: f32, %x: memref<300xf32>, %y: memref<300xf32>) {
      linalg.map ins(%x : memref<300xf32>) outs(%y : memref<300xf32>)
          (%value: f32, %old: f32) {
        %0 = arith.mulf %value, %s : f32
        linalg.yield %0 : f32
      }
      return
    })");
}

TEST(NaiveKernels, Copy) {
  expectSameResults(R"(
    func.func @f(%wide: memref<3x6xi8>, %y: memref<3x4xi8>) {
      %x = memref.subview %wide[0, 0] [3, 4] [1, 1]
          : memref<3x6xi8> to memref<3x4xi8, strided<[6, 1]>>
      memref.copy %x, %y : memref<3x4xi8, strided<[6, 1]>> to memref<3x4xi8>
      return
    })");
}

TEST(NaiveKernels, EmptyOutput) {
  expectSameResults(R"(
    func.func @f(%x: memref<4xf32>, %y: memref<4x0xf32>) {
      linalg.broadcast ins(%x : memref<4xf32>) outs(%y : memref<4x0xf32>)
          dimensions = [1]
      return
    })");
}

TEST(NaiveKernels, LongReductionsAreSplitInAReference) {
  for (std::string combiner : {"addf", "maximumf"})
    expectSameResults(R"(
      func.func @f(%x: memref<131x3x129xf32>, %y: memref<3xf32>) {
        linalg.reduce { arith.)" +
                          combiner + R"( }
            ins(%x : memref<131x3x129xf32>) outs(%y : memref<3xf32>)
            dimensions = [0, 2]
        return
      })",
                      /*launches=*/1, /*extraLaunches=*/1);
}

TEST(NaiveKernels, SoftmaxInPlace) {
  expectSameResults(R"(
    func.func @f(%x: memref<2x?x3xbf16>) {
      linalg.softmax dimension(1) ins(%x : memref<2x?x3xbf16>)
                                  outs(%x : memref<2x?x3xbf16>)
      return
    })",
                    /*launches=*/5);
}

TEST(NaiveKernels, HostMemorySpace) {
  expectSameResults(R"(
    func.func @f(%x: memref<4xi32, 2>, %y: memref<4xi32>) {
      memref.copy %x, %y : memref<4xi32, 2> to memref<4xi32>
      return
    })");
}

TEST(NaiveKernels, OverlappingOperandsRunInOrder) {
  expectSameResults(R"(
    func.func @f(%m: memref<65xf32>) {
      %x = memref.subview %m[0] [64] [1] : memref<65xf32> to memref<64xf32, strided<[1]>>
      %y = memref.subview %m[1] [64] [1] : memref<65xf32> to memref<64xf32, strided<[1], offset: 1>>
      linalg.copy ins(%x : memref<64xf32, strided<[1]>>) outs(%y : memref<64xf32, strided<[1], offset: 1>>)
      return
    })");
}

TEST(NaiveKernels, ArgumentsThatACallerAliasesRunInOrder) {
  expectSameResults(R"(
    func.func @g(%x: memref<9x9xf32>, %y: memref<9x9xf32>) {
      linalg.transpose ins(%x : memref<9x9xf32>) outs(%y : memref<9x9xf32>) permutation = [1, 0]
      return
    }
    func.func @f(%m: memref<9x9xf32>) {
      call @g(%m, %m) : (memref<9x9xf32>, memref<9x9xf32>) -> ()
      return
    })");
}

TEST(NaiveKernels, AnOutputThatOverlapsItselfRunsInOrder) {
  expectSameResults(R"(
    func.func @f(%x: memref<5x4xi32>, %y: memref<5x4xi32, strided<[1, 1]>>) {
      linalg.copy ins(%x : memref<5x4xi32>) outs(%y : memref<5x4xi32, strided<[1, 1]>>)
      return
    })");
}

TEST(NaiveKernels, AGatherFromTheOutputRunsInOrder) {
  expectSameResults(R"(
    func.func @f(%at: memref<40xindex>, %y: memref<40xf32>) {
      linalg.map ins(%at : memref<40xindex>) outs(%y : memref<40xf32>) (%i: index, %old: f32) {
        %0 = memref.load %y[%i] : memref<40xf32>
        linalg.yield %0 : f32
      }
      return
    })");
}
