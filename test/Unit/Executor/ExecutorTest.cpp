//===- ExecutorTest.cpp - Ops on small inputs with known results ----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Executor/Executor.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace tilecast::exec;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

class ExecutorTest : public testing::Test {
protected:
  ExecutorTest() {
    context
        .loadDialect<affine::AffineDialect, cf::ControlFlowDialect,
                     func::FuncDialect, gpu::GPUDialect, linalg::LinalgDialect,
                     scf::SCFDialect, vector::VectorDialect>();
  }

  /// Runs `body`, which defines %r of `type`, and returns the elements of that.
  /// It may use the indices %c0 to %c4, and %m, a 3x4 memref of 0 to 11.
  std::vector<int64_t> run(const std::string &body, const std::string &type) {
    FunctionOpInterface function =
        parse("func.func @f(%m: memref<3x4xi32>) -> " + type + " {" +
              constants + body + "\nreturn %r : " + type + "}");
    if (!function)
      return {};
    execution = runFunction(function, makeIota(function));
    return execution.problem ? report() : list(execution.results.front());
  }

  /// Runs `body` in a kernel where %t is the thread's id. It defines the i32 %r
  /// from %v, which is ten times that id. Returns each thread's %r.
  std::vector<int64_t> launch(const std::string &body, int64_t threads) {
    std::string type = "memref<" + std::to_string(threads) + "xi32>";
    FunctionOpInterface kernel = parse(
        "gpu.module @m { gpu.func @k(%out: " + type + ") kernel {" + constants +
        R"(%t = gpu.thread_id x
           %ten = arith.constant 10 : i32
           %id = arith.index_cast %t : index to i32
           %v = arith.muli %id, %ten : i32
        )" +
        body + "\nmemref.store %r, %out[%t] : " + type + "\ngpu.return }}");
    if (!kernel)
      return {};
    Array out = makeIota(kernel);
    Options options;
    options.subgroupSize = 4;
    execution = runKernel(kernel, {{1, 1, 1}, {threads, 1, 1}}, out, options);
    return execution.problem ? report() : list(out);
  }

  FunctionOpInterface parse(const std::string &text) {
    module = parseSourceString<ModuleOp>(text, &context);
    FunctionOpInterface function;
    if (module)
      module->walk([&](FunctionOpInterface op) { function = op; });
    return function;
  }

  static Array makeIota(FunctionOpInterface function) {
    Array array =
        cantFail(Array::get(function.getArgumentTypes()[0], {}, 1024));
    for (int64_t index = 0; index < array.getNumElements(); ++index)
      array.setBits(index, index);
    return array;
  }

  static std::vector<int64_t> list(const Array &array) {
    std::vector<int64_t> elements(array.getNumElements());
    for (auto [index, element] : llvm::enumerate(elements))
      element = array.getBits(index);
    return elements;
  }

  std::vector<int64_t> report() {
    ADD_FAILURE() << execution.problem->message;
    return {};
  }

  const std::string constants = R"(
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %pad = arith.constant -1 : i32
    %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
    %b = arith.constant dense<[7, 8, 9]> : vector<3xi32>
  )";
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  Execution execution;
};

} // namespace

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

TEST_F(ExecutorTest, NarrowLoopsDoNotWrap) {
  auto countTrips = [&](StringRef sign, int lower, int upper, int step) {
    return run(llvm::formatv(R"(
      %lower = arith.constant {1} : i8
      %upper = arith.constant {2} : i8
      %step = arith.constant {3} : i8
      %r = scf.for {0} %i = %lower to %upper step %step
          iter_args(%n = %c0) -> index : i8 {{
        %next = arith.addi %n, %c1 : index
        scf.yield %next : index
      })",
                             sign, lower, upper, step),
               "index");
  };
  EXPECT_THAT(countTrips("", -128, 127, 1), ElementsAre(255));
  EXPECT_THAT(countTrips("", 100, 127, 20), ElementsAre(2));
  EXPECT_THAT(countTrips("", 0, -56, 10), ElementsAre(0));
  EXPECT_THAT(countTrips("unsigned", 0, -56, 10), ElementsAre(20));
}

TEST_F(ExecutorTest, CarriedValuesMoveAtOnce) {
  EXPECT_THAT(run(R"(
    %x:3 = scf.for %i = %c0 to %c4 step %c1
        iter_args(%p = %c1, %q = %c2, %s = %c3) -> (index, index, index) {
      scf.yield %s, %p, %q : index, index, index
    }
    %r = vector.from_elements %x#0, %x#1, %x#2 : vector<3xindex>)",
                  "vector<3xindex>"),
              ElementsAre(3, 1, 2));
}

TEST_F(ExecutorTest, ManyBranchesWithResults) {
  // The table of values grows while a branch's condition is in use.
  std::string body = "%n0 = arith.addi %c0, %c0 : index";
  for (int step = 0; step < 500; ++step)
    body += llvm::formatv(R"(
      %if{0} = arith.cmpi sge, %n{0}, %c0 : index
      %n{1}, %other{1} = scf.if %if{0} -> (index, index) {{
        %next = arith.addi %n{0}, %c1 : index
        scf.yield %next, %c0 : index, index
      } else {{
        scf.yield %c0, %c0 : index, index
      })",
                          step, step + 1);
  EXPECT_THAT(run(body + "%r = arith.addi %n500, %c0 : index", "index"),
              ElementsAre(500));
}

TEST_F(ExecutorTest, LoopsOfBranches) {
  // Fibonacci numbers, with the exit before the latch in the text.
  EXPECT_THAT(run(R"(
    %limit = arith.constant 50 : index
    cf.br ^head(%c0, %c1 : index, index)
  ^head(%p: index, %q: index):
    %more = arith.cmpi ult, %q, %limit : index
    cf.cond_br %more, ^body, ^exit
  ^latch:
    cf.br ^head(%q, %sum : index, index)
  ^body:
    %sum = arith.addi %p, %q : index
    cf.br ^latch
  ^exit:
    %r = vector.from_elements %p, %q : vector<2xindex>)",
                  "vector<2xindex>"),
              ElementsAre(34, 55));
}

TEST_F(ExecutorTest, ParallelReductions) {
  EXPECT_THAT(run(R"(
    %sum = scf.parallel (%i, %j) = (%c0, %c1) to (%c3, %c4) step (%c1, %c2)
        init (%pad) -> i32 {
      %x = memref.load %m[%i, %j] : memref<3x4xi32>
      scf.reduce(%x : i32) {
      ^bb0(%p: i32, %q: i32):
        %s = arith.addi %p, %q : i32
        scf.reduce.return %s : i32
      }
    }
    %product = affine.parallel (%i) = (1) to (3) reduce ("muli") -> i32 {
      %x = affine.load %m[%i, (%i - 2) mod 4] : memref<3x4xi32>
      affine.yield %x : i32
    }
    %r = vector.from_elements %sum, %product : vector<2xi32>)",
                  "vector<2xi32>"),
              ElementsAre(35, 56));
}

TEST_F(ExecutorTest, AffineDivisionRoundsDown) {
  EXPECT_THAT(run(R"(
    %p = affine.apply affine_map<(i) -> ((i - 7) floordiv 2)>(%c0)
    %q = affine.apply affine_map<(i) -> ((i - 7) ceildiv 2)>(%c0)
    %n = affine.linearize_index [%c2, %c3] by (5, 7) : index
    %d:2 = affine.delinearize_index %n into (5) : index, index
    %r = vector.from_elements %p, %q, %d#0, %d#1 : vector<4xindex>)",
                  "vector<4xindex>"),
              ElementsAre(-4, -3, 3, 2));
}

TEST_F(ExecutorTest, LinalgFollowsItsMaps) {
  // r[i] = sum over k of k * m[1, i + k]
  EXPECT_THAT(run(R"(
    %r = memref.alloc() : memref<2xi32>
    %window = memref.alloca() : memref<3xi32>
    %zero = arith.constant 0 : i32
    linalg.fill ins(%zero : i32) outs(%r : memref<2xi32>)
    linalg.generic {
        indexing_maps = [affine_map<(i, k) -> (1, i + k)>,
                         affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
        iterator_types = ["parallel", "reduction"]}
        ins(%m, %window : memref<3x4xi32>, memref<3xi32>)
        outs(%r : memref<2xi32>) {
    ^bb0(%x: i32, %unused: i32, %total: i32):
      %index = linalg.index 1 : index
      %k = arith.index_cast %index : index to i32
      %product = arith.muli %x, %k : i32
      %sum = arith.addi %total, %product : i32
      linalg.yield %sum : i32
    })",
                  "memref<2xi32>"),
              ElementsAre(17, 20));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

TEST_F(ExecutorTest, Views) {
  EXPECT_THAT(
      run("%r = memref.subview %m[0, 1] [2, 1] [2, 1] : memref<3x4xi32> "
          "to memref<2xi32, strided<[8], offset: 1>>",
          "memref<2xi32, strided<[8], offset: 1>>"),
      ElementsAre(1, 9));
  EXPECT_THAT(run(R"(
    %flat = memref.collapse_shape %m [[0, 1]]
        : memref<3x4xi32> into memref<12xi32>
    %pairs = memref.expand_shape %flat [[0, 1]] output_shape [6, 2]
        : memref<12xi32> into memref<6x2xi32>
    %r = memref.transpose %pairs (i, j) -> (j, i)
        : memref<6x2xi32> to memref<2x6xi32, strided<[1, 2]>>)",
                  "memref<2x6xi32, strided<[1, 2]>>"),
              ElementsAre(0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11));
  EXPECT_THAT(run(R"(
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
        : memref<3x4xi32> -> memref<i32>, index, index, index, index, index
    %r = memref.reinterpret_cast %base
        to offset: [%sizes#0], sizes: [3], strides: [%strides#0]
        : memref<i32> to memref<3xi32, strided<[?], offset: ?>>)",
                  "memref<3xi32, strided<[?], offset: ?>>"),
              ElementsAre(3, 7, 11));
}

TEST_F(ExecutorTest, ArraysFollowLayouts) {
  auto make = [&](ArrayRef<int64_t> strides, int64_t offset) {
    return cantFail(Array::get(
        MemRefType::get({3, 4}, IntegerType::get(&context, 16),
                        StridedLayoutAttr::get(&context, offset, strides)),
        {}, 1024));
  };
  Array columns = make({1, 3}, 2);
  EXPECT_THAT(columns.strides, ElementsAre(1, 3));
  EXPECT_EQ(columns.storage->size(), 28U);
  Array padded = make({ShapedType::kDynamic, 1}, ShapedType::kDynamic);
  EXPECT_THAT(padded.strides, ElementsAre(5, 1));
  EXPECT_EQ(padded.offset, 1);
}

TEST_F(ExecutorTest, ViewsShareBytes) {
  EXPECT_THAT(run(R"(
    %r = memref.alloc() : memref<6xi8>
    %word = memref.view %r[%c2][] : memref<6xi8> to memref<i16>
    %x = arith.constant 0x0201 : i16
    memref.store %x, %word[] : memref<i16>)",
                  "memref<6xi8>"),
              ElementsAre(-1, -1, 1, 2, -1, -1));
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

TEST_F(ExecutorTest, MovingElements) {
  EXPECT_THAT(run(R"(
    %wide = vector.broadcast %a : vector<2x3xi32> to vector<2x2x3xi32>
    %r = vector.transpose %wide, [2, 0, 1]
        : vector<2x2x3xi32> to vector<3x2x2xi32>)",
                  "vector<3x2x2xi32>"),
              ElementsAre(1, 4, 1, 4, 2, 5, 2, 5, 3, 6, 3, 6));
  EXPECT_THAT(run(R"(
    %part = vector.extract_strided_slice %b
        {offsets = [1], sizes = [2], strides = [1]}
        : vector<3xi32> to vector<2xi32>
    %r = vector.insert_strided_slice %part, %a {offsets = [1, 0], strides = [1]}
        : vector<2xi32> into vector<2x3xi32>)",
                  "vector<2x3xi32>"),
              ElementsAre(1, 2, 3, 8, 9, 6));
  EXPECT_THAT(run(R"(
    %loaded = memref.load %m[%c0, %c1] : memref<3x4xi32>
    %i = arith.index_cast %loaded : i32 to index
    %row = vector.extract %a[%i] : vector<3xi32> from vector<2x3xi32>
    %marked = vector.insert %pad, %row[%i] : i32 into vector<3xi32>
    %r = vector.shuffle %marked, %b [5, 1, 0, 3] : vector<3xi32>, vector<3xi32>)",
                  "vector<4xi32>"),
              ElementsAre(9, -1, 4, 7));
  EXPECT_THAT(run(R"(
    %both = vector.interleave %b, %b : vector<3xi32> -> vector<6xi32>
    %halves = vector.bitcast %both : vector<6xi32> to vector<12xi16>
    %low, %high = vector.deinterleave %halves : vector<12xi16> -> vector<6xi16>
    %r = vector.bitcast %low : vector<6xi16> to vector<3xi32>)",
                  "vector<3xi32>"),
              ElementsAre(0x70007, 0x80008, 0x90009));
}

TEST_F(ExecutorTest, Products) {
  EXPECT_THAT(run(R"(
    %ones = arith.constant dense<1> : vector<2xi32>
    %r = vector.contract {
        indexing_maps = [affine_map<(k, i) -> (i, k)>,
                         affine_map<(k, i) -> (k)>, affine_map<(k, i) -> (i)>],
        iterator_types = ["reduction", "parallel"]} %a, %b, %ones
        : vector<2x3xi32>, vector<3xi32> into vector<2xi32>)",
                  "vector<2xi32>"),
              ElementsAre(51, 123));
  EXPECT_THAT(run(R"(
    %zeros = arith.constant dense<0> : vector<2xi32>
    %sums = vector.multi_reduction <add>, %a, %zeros [1]
        : vector<2x3xi32> to vector<2xi32>
    %r = vector.outerproduct %sums, %b, %a : vector<2xi32>, vector<3xi32>)",
                  "vector<2x3xi32>"),
              ElementsAre(43, 50, 57, 109, 125, 141));
}

TEST_F(ExecutorTest, VectorAccesses) {
  EXPECT_THAT(run("%r = vector.load %m[%c1, %c2] : memref<3x4xi32>, "
                  "vector<2x2xi32>",
                  "vector<2x2xi32>"),
              ElementsAre(6, 7, 10, 11));
  // Transposed, over the last row, with a mask in the order of memory.
  EXPECT_THAT(run(R"(
    %mask = vector.create_mask %c3, %c1 : vector<3x2xi1>
    %r = vector.transfer_read %m[%c1, %c2], %pad, %mask
        {permutation_map = affine_map<(i, j) -> (j, i)>}
        : memref<3x4xi32>, vector<2x3xi32>)",
                  "vector<2x3xi32>"),
              ElementsAre(6, 10, -1, -1, -1, -1));
  EXPECT_EQ(execution.host.globalLoadBytes, 8U);
  EXPECT_THAT(run(R"(
    %mask = vector.constant_mask [2] : vector<3xi1>
    %where = arith.constant dense<[3, 0, 99]> : vector<3xi32>
    %got = vector.gather %m[%c2, %c0][%where], %mask, %b
        : memref<3x4xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32>
        into vector<3xi32>
    vector.maskedstore %m[%c0, %c2], %mask, %got
        : memref<3x4xi32>, vector<3xi1>, vector<3xi32>
    vector.transfer_write %a, %m[%c2, %c2] : vector<2x3xi32>, memref<3x4xi32>
    %r = memref.cast %m : memref<3x4xi32> to memref<?x?xi32>)",
                  "memref<?x?xi32>"),
              ElementsAre(0, 1, 11, 8, 4, 5, 6, 7, 8, 9, 1, 2));
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

TEST_F(ExecutorTest, Shuffles) {
  auto shuffle = [&](const std::string &mode) {
    return launch(R"(
      %one = arith.constant 1 : i32
      %width = arith.constant 4 : i32
      %got, %valid = gpu.shuffle )" +
                      mode + R"( %v, %one, %width : i32
      %r = arith.select %valid, %got, %pad : i32)",
                  8);
  };
  EXPECT_THAT(shuffle("xor"), ElementsAre(10, 0, 30, 20, 50, 40, 70, 60));
  EXPECT_THAT(shuffle("up"), ElementsAre(-1, 0, 10, 20, -1, 40, 50, 60));
  EXPECT_THAT(shuffle("down"), ElementsAre(10, 20, 30, -1, 50, 60, 70, -1));
  EXPECT_THAT(shuffle("idx"), ElementsAre(10, 10, 10, 10, 50, 50, 50, 50));
  EXPECT_EQ(execution.device.shuffles, 8U);
}

TEST_F(ExecutorTest, Reductions) {
  EXPECT_THAT(launch("%r = gpu.subgroup_reduce add %v : (i32) -> i32", 6),
              ElementsAre(60, 60, 60, 60, 90, 90));
  EXPECT_THAT(launch("%r = gpu.subgroup_reduce maxsi %v cluster(size = 2, "
                     "stride = 2) : (i32) -> i32",
                     4),
              ElementsAre(20, 30, 20, 30));
  EXPECT_THAT(launch("%r = gpu.all_reduce add %v {} : (i32) -> i32", 5),
              ElementsAre(100, 100, 100, 100, 100));
}

TEST_F(ExecutorTest, AtomicsDoNotRaceAndMoveNoBytes) {
  EXPECT_THAT(launch(R"(
    %old = memref.atomic_rmw addi %v, %out[%c1] : (i32, memref<3xi32>) -> i32
    gpu.barrier
    %r = memref.load %out[%c1] : memref<3xi32>
    gpu.barrier)",
                     3),
              ElementsAre(31, 31, 31));
  EXPECT_EQ(execution.device.atomics, 3U);
  EXPECT_EQ(execution.device.barriers, 6U);
  EXPECT_EQ(execution.device.globalLoadBytes, 12U);
  EXPECT_EQ(execution.device.globalStoreBytes, 12U);
}

TEST_F(ExecutorTest, EachThreadHasItsOwnStack) {
  EXPECT_THAT(launch(R"(
    %slot = memref.alloca() : memref<i32>
    memref.store %v, %slot[] : memref<i32>
    gpu.barrier
    %r = memref.load %slot[] : memref<i32>)",
                     3),
              ElementsAre(0, 10, 20));
  EXPECT_EQ(execution.device.globalLoadBytes, 0U);
}

TEST_F(ExecutorTest, RefusesArgumentsThatDoNotFit) {
  FunctionOpInterface function =
      parse("func.func @f(%m: memref<2xi32>) { return }");
  EXPECT_THAT(runFunction(function, {}).problem->message,
              HasSubstr("it takes 1 arguments, not 0"));
  Array scalar = cantFail(Array::get(IntegerType::get(&context, 32), {}, 4));
  EXPECT_THAT(runFunction(function, scalar).problem->message,
              HasSubstr("argument 0 is of another type"));
}
