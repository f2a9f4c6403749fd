//===- FeaturesTest.cpp - A worked example of each feature ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"

#include "gtest/gtest.h"

using namespace tilecast;
using cost::AccessKind;
using cost::MemorySpace;
using cost::WorkKind;
using sym::Expr;
using test::KernelBuilder;

static constexpr int64_t large = 1 << 28;

#define EXPECT_CLOSE(value, expected)                                          \
  EXPECT_NEAR(value, expected, 0.02 * (expected))

TEST(Features, CopyMovesEachByteOnce) {
  KernelBuilder k(4096, 256);
  k.store(k.addBuffer(large), k.global, k.load(k.addBuffer(large), k.global));
  Features f = k.getFeatures();
  double warps = 4096 * 8, bytes = 4096 * 256 * 4;
  EXPECT_EQ(f.blocks, 4096);
  EXPECT_EQ(f.warpsPerBlock, 8);
  EXPECT_EQ(f.blocksPerCore, 8);
  EXPECT_EQ(f.globalLoads, warps);
  EXPECT_EQ(f.globalStores, warps);
  EXPECT_EQ(f.globalPasses, 2 * warps);
  EXPECT_EQ(f.l1LoadSectors, 4 * warps);
  EXPECT_CLOSE(f.l2LoadSectors, 4 * warps);
  EXPECT_CLOSE(f.l2LoadRequests, warps);
  EXPECT_EQ(f.l2StoreSectors, 4 * warps);
  EXPECT_EQ(f.partialStoreSectors, 0);
  EXPECT_CLOSE(f.dramReadBytes, bytes);
  EXPECT_CLOSE(f.dramWriteBytes, bytes);
  EXPECT_CLOSE(f.dramWritePages, bytes / 1024);
  EXPECT_CLOSE(f.footprintBytes, 2 * bytes);
  EXPECT_CLOSE(f.pathL2Trips, 1);
  EXPECT_CLOSE(f.pathDramTrips, 1);
}

TEST(Features, ScatteredStoresWriteSectorsInPart) {
  KernelBuilder k(1024, 32);
  k.store(k.addBuffer(large), k.global * 33);
  Features f = k.getFeatures();
  EXPECT_EQ(f.l2StoreSectors, 1024 * 32);
  EXPECT_EQ(f.l2StoreRequests, 1024 * 32);
  EXPECT_EQ(f.partialStoreSectors, 1024 * 28);
  // No two lanes share a bank, but 32 lines take 8 passes to look up.
  EXPECT_EQ(f.globalPasses, 1024);
  EXPECT_EQ(f.tagPasses, 1024 * 7);
  EXPECT_CLOSE(f.dramFillBytes, 1024 * 32 * 32);
}

TEST(Features, NeighbouringStoresRepeatSectors) {
  KernelBuilder k(1, 32);
  unsigned out = k.addBuffer(large);
  k.loop(4, [&](const Expr &i) { k.store(out, k.thread * 4 + i); });
  EXPECT_EQ(k.getFeatures().l2StoreSectors, 64);
  EXPECT_EQ(k.getFeatures().repeatedStoreSectors, 48);
}

TEST(Features, OnlyALoopWithAKnownStepOverlapsItsLoads) {
  for (bool isKnown : {false, true}) {
    KernelBuilder k(1, 32);
    unsigned in = k.addBuffer(large);
    Expr step = isKnown ? 32 : k.getRuntimeSize(32);
    k.loop(max(ceilDiv(k.getRuntimeSize(3200) - k.thread, step), 0),
           [&](const Expr &i) {
             k.compute({WorkKind::FloatAdd}, k.load(in, k.thread + i * step));
           });
    EXPECT_CLOSE(k.getFeatures().pathL2Trips, isKnown ? 25 : 100);
  }
}

TEST(Features, AVectorIsSplitUnlessItIsAligned) {
  for (auto [alignment, loads] : {std::pair(0u, 4), std::pair(16u, 1)}) {
    KernelBuilder k(1, 32);
    cost::Access access =
        k.makeAccess(AccessKind::Load, k.addBuffer(large), k.thread * 4);
    access.elements = 4;
    access.alignment = alignment;
    k.add(access);
    Features f = k.getFeatures();
    EXPECT_EQ(f.globalLoads, loads);
    EXPECT_EQ(f.l1LoadSectors, 16 * loads);
    EXPECT_CLOSE(f.l2LoadSectors, 16);
  }
}

TEST(Features, PaddingRemovesBankConflicts) {
  for (auto [pitch, passes] : {std::pair(32, 32), std::pair(33, 1)}) {
    KernelBuilder k(1, 32);
    k.load(k.addBuffer(32 * 33, MemorySpace::Shared), k.thread * pitch);
    EXPECT_EQ(k.getFeatures().sharedPasses, passes);
  }
}

TEST(Features, AlignedSharedLoadsAreJoined) {
  for (auto [pitch, loads] : {std::pair(16, 4), std::pair(17, 16)}) {
    KernelBuilder k(1, 32);
    unsigned tile = k.addBuffer(32 * 17, MemorySpace::Shared);
    k.loop(16, [&, pitch = pitch](const Expr &i) {
      k.load(tile, k.thread * pitch + i);
    });
    EXPECT_EQ(k.getFeatures().sharedAccesses, loads);
    EXPECT_EQ(k.getFeatures().sharedWords, 16);
  }
}

TEST(Features, EqualLoadsAreMergedUnlessAStoreComesBetween) {
  for (bool stores : {false, true}) {
    KernelBuilder k(1, 32);
    unsigned in = k.addBuffer(large), out = k.addBuffer(large);
    k.load(in, k.thread);
    if (stores)
      k.store(out, k.thread);
    k.load(in, k.thread);
    EXPECT_EQ(k.getFeatures().globalLoads, stores ? 2 : 1);
  }
}

TEST(Features, InvariantLoadsLeaveLoopsWithoutStores) {
  for (bool stores : {false, true}) {
    KernelBuilder k(1, 32);
    unsigned in = k.addBuffer(large), out = k.addBuffer(large);
    k.loop(k.getRuntimeSize(100), [&](const Expr &i) {
      k.load(in, k.thread);
      if (stores)
        k.store(out, i * 32 + k.thread);
    });
    EXPECT_EQ(k.getFeatures().globalLoads, stores ? 100 : 1);
    EXPECT_EQ(k.getFeatures().iterations, 100);
  }
}

TEST(Features, LoadsOverlapUnlessAStoreMayAlias) {
  for (bool isInTurn : {false, true}) {
    KernelBuilder k(1, 32);
    unsigned in = k.addBuffer(large), out = k.addBuffer(large);
    std::vector<cost::ValueId> values;
    for (int i = 0; i < 4; ++i) {
      values.push_back(k.load(in, k.thread + 32 * i));
      if (isInTurn)
        k.store(out, k.thread + 32 * i, values.back());
    }
    k.store(out, k.thread + 128, values);
    EXPECT_CLOSE(k.getFeatures().pathL2Trips, isInTurn ? 4 : 1);
  }
}

TEST(Features, ADependentChainIsOnThePath) {
  KernelBuilder k(1, 32);
  cost::ValueId value = k.compute({WorkKind::FloatAdd});
  for (int i = 0; i < 99; ++i)
    value = k.compute({WorkKind::FloatAdd}, value);
  k.store(k.addBuffer(1), 0, value);
  Features f = k.getFeatures();
  EXPECT_EQ(f.fp32Instructions, 100);
  EXPECT_EQ(f.pathDependentCycles, 400);
}

TEST(Features, OnlyRelaxedArithmeticIsContracted) {
  for (bool isRelaxed : {false, true}) {
    KernelBuilder k(1, 32);
    k.compute({WorkKind::FloatAdd, 64, 1, 1, isRelaxed},
              k.compute({WorkKind::FloatMul, 64, 1, 1, isRelaxed}));
    EXPECT_EQ(k.getFeatures().fp64Instructions, isRelaxed ? 1 : 2);
  }
}

TEST(Features, EachUnitHasItsCount) {
  KernelBuilder k(3, 64);
  k.compute({WorkKind::Exp});
  k.compute({WorkKind::Shuffle, 64});
  k.compute({WorkKind::Barrier});
  k.compute({WorkKind::Matrix, 16, 4096, 32});
  Features f = k.getFeatures();
  EXPECT_EQ(f.specialInstructions, 6);
  EXPECT_EQ(f.shuffles, 12);
  EXPECT_EQ(f.barriers, 6);
  EXPECT_EQ(f.pathBarriers, 1);
  EXPECT_EQ(f.matrixFlops, 6 * 4096);
}

TEST(Features, DividingByAVariableCostsMoreThanByAPowerOfTwo) {
  auto count = [](bool isConstant) {
    KernelBuilder k(64, 32);
    k.load(k.addBuffer(large),
           floorDiv(k.global, isConstant ? 8 : k.getRuntimeSize(8)));
    return k.getFeatures().integerInstructions / 64;
  };
  EXPECT_GT(count(false), count(true) + 15);
}

TEST(Features, AWarpRunsWhatAnyLaneDoes) {
  auto analyse = [](bool byLane) {
    KernelBuilder k(1, 256);
    k.when(byLane ? isEqual(mod(k.thread, 2), 0) : isLess(k.thread, 128),
           [&] { k.compute({WorkKind::FloatAdd, 32, 1000}); });
    return k.getFeatures();
  };
  EXPECT_EQ(analyse(true).fp32Instructions, 8000);
  EXPECT_CLOSE(analyse(true).activeLanes, 0.5);
  EXPECT_EQ(analyse(false).fp32Instructions, 4000);
}

TEST(Features, AGridStrideLoopFindsItsTail) {
  KernelBuilder k(1000, 256);
  unsigned in = k.addBuffer(large);
  int64_t size = 1300 * 256;
  k.loop(max(ceilDiv(k.getRuntimeSize(size) - k.global, 256000), 0),
         [&](const Expr &i) { k.load(in, k.global + i * 256000); });
  EXPECT_CLOSE(k.getFeatures().globalLoads, double(size) / 32);
  EXPECT_CLOSE(k.getFeatures().dramReadBytes, double(size) * 4);
}

TEST(Features, ATriangleIsImbalanced) {
  KernelBuilder k(1000, 32);
  k.loop(k.block + 1,
         [&](const Expr &) { k.compute({WorkKind::FloatAdd, 32, 1000}); });
  Features f = k.getFeatures();
  EXPECT_CLOSE(f.fp32Instructions, 1000 * 500500.);
  EXPECT_CLOSE(f.imbalance, 2);
  EXPECT_CLOSE(f.pathImbalance, 2);
}

TEST(Features, L1KeepsWhatFits) {
  for (auto [rows, misses] : {std::pair(32, 1), std::pair(2048, 10)}) {
    // Each block reads its own 32 KiB, or 2 MiB, ten times.
    KernelBuilder k(132, 256);
    unsigned in = k.addBuffer(large);
    Expr count = k.getRuntimeSize(rows);
    k.loop(k.getRuntimeSize(10), [&](const Expr &) {
      k.loop(count, [&](const Expr &row) {
        k.load(in, (k.block * count + row) * 256 + k.thread);
      });
    });
    EXPECT_CLOSE(k.getFeatures().l2LoadSectors, 132. * rows * 32 * misses);
    EXPECT_CLOSE(k.getFeatures().dramReadBytes, 132. * rows * 1024 * misses);
  }
}

TEST(Features, BlocksShareWhatL2Holds) {
  KernelBuilder k(132, 256);
  unsigned in = k.addBuffer(large);
  k.loop(k.getRuntimeSize(1024),
         [&](const Expr &i) { k.load(in, i * 256 + k.thread); });
  EXPECT_CLOSE(k.getFeatures().l2LoadSectors * 32, 132 << 20);
  EXPECT_CLOSE(k.getFeatures().dramReadBytes, 1 << 20);
}

TEST(Features, AFlatGridCountsThroughItsDimensions) {
  // 1000 blocks to a row, of which each reads the same as the one above.
  KernelBuilder k(1000 * 50, 256);
  k.load(k.addBuffer(large), mod(k.block, 1000) * 256 + k.thread);
  EXPECT_CLOSE(k.getFeatures().footprintBytes, 1000 * 1024);
  k.load(k.addBuffer(large), floorDiv(k.block, 1000) * 256 + k.thread);
  EXPECT_CLOSE(k.getFeatures().footprintBytes, 1050 * 1024);
}

TEST(Features, AStencilsTapsShareSectors) {
  KernelBuilder k(4096, 256);
  unsigned in = k.addBuffer(large);
  for (int tap : {7, 8, 9})
    k.load(in, k.global + tap);
  // A block's 32 sectors, and one on each side.
  EXPECT_CLOSE(k.getFeatures().l2LoadSectors, 4096 * 34);
  EXPECT_CLOSE(k.getFeatures().dramReadBytes, 4096 * 1024);
}

TEST(Features, ClampingAStencilChangesOnlyItsEdges) {
  KernelBuilder k(4096, 256);
  unsigned in = k.addBuffer(4096 * 256);
  for (int tap = -3; tap <= 3; ++tap)
    k.load(in, min(max(k.global + tap * 100, 0), 4096 * 256 - 1));
  EXPECT_CLOSE(k.getFeatures().dramReadBytes, 4096 * 1024);
  EXPECT_CLOSE(k.getFeatures().l2LoadSectors, 4096 * (256 + 600 + 8) / 8.);
}

TEST(Features, IdleWarpsMakeRoomForMoreBlocks) {
  KernelBuilder k(10000, 256);
  k.when(isLess(k.thread, 32), [&] {
    k.loop(k.getRuntimeSize(1000),
           [&](const Expr &) { k.compute({WorkKind::FloatAdd}); });
  });
  EXPECT_EQ(k.getFeatures().blocksPerCore, 8);
  EXPECT_EQ(k.getFeatures().runningBlocks, 32);
}

TEST(Features, AGatherScattersOnlyIfItsIndexVaries) {
  for (bool varies : {false, true}) {
    KernelBuilder k(1, 32);
    cost::ValueId index = k.load(k.addBuffer(32), varies ? k.thread : Expr(0));
    Expr data = sym::getSymbol("data", sym::SymbolKind::Data);
    k.compute({WorkKind::FloatAdd}, k.load(k.addBuffer(large), data, index));
    EXPECT_EQ(k.getFeatures().l1LoadSectors, varies ? 4 + 32 : 1 + 1);
    EXPECT_CLOSE(k.getFeatures().pathL2Trips, 2);
  }
}

TEST(Features, AtomicsOnOneAddressQueue) {
  for (bool isContended : {false, true}) {
    KernelBuilder k(100, 32);
    cost::Access access = k.makeAccess(AccessKind::Atomic, k.addBuffer(large),
                                       isContended ? Expr(0) : k.global);
    access.isFloat = true;
    k.add(access);
    EXPECT_EQ(k.getFeatures().atomicPasses, isContended ? 3200 : 400);
    EXPECT_CLOSE(k.getFeatures().hottestAtomicPasses,
                 isContended ? 3200 : 4. / 3);
  }
}

TEST(Features, APrivateArrayStaysInRegistersIfItsIndicesAreConstant) {
  for (bool isConstant : {false, true}) {
    KernelBuilder k(1, 32);
    unsigned array = k.addBuffer(40, MemorySpace::Private);
    k.loop(isConstant ? 40 : k.getRuntimeSize(40),
           [&](const Expr &i) { k.store(array, i); });
    EXPECT_EQ(k.getFeatures().localPasses, isConstant ? 0 : 40);
    EXPECT_EQ(k.getFeatures().registers > 40, isConstant);
  }
}

TEST(Features, LiveValuesLimitOccupancyAndThenSpill) {
  auto predict = [](uint64_t live) {
    KernelBuilder k(1024, 256);
    cost::Work wide{WorkKind::FloatAdd, 32, live};
    k.compute(wide, k.compute(wide));
    return k.predict();
  };
  EXPECT_NEAR(predict(100).registers, 110, 10);
  EXPECT_EQ(predict(100).occupancy.blocksPerCore, 2);
  EXPECT_EQ(predict(100).occupancy.limiter, OccupancyLimiter::Registers);
  EXPECT_EQ(predict(100).features.localPasses, 0);
  EXPECT_EQ(predict(400).registers, 255);
  EXPECT_GT(predict(400).features.localPasses, 0);
}
