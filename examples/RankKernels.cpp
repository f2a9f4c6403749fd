//===- RankKernels.cpp - Choosing among your own kernels ------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stands in for a code generator that has two kernels for the sums of a
// matrix's rows, and several block sizes for each. It ranks them for a size:
//
//   tilecast-example-rank-kernels ROWS COLUMNS
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "tilecast/Dialect/CostOpInterface.h"
#include "tilecast/Selection/KernelRanking.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilecast;

static constexpr StringLiteral kernelsText = R"mlir(
gpu.module @kernels {
  gpu.func @thread_per_row(%in: memref<?x?xf32>, %out: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %rows = memref.dim %in, %c0 : memref<?x?xf32>
    %columns = memref.dim %in, %c1 : memref<?x?xf32>
    %row = gpu.global_id x
    %inside = arith.cmpi ult, %row, %rows : index
    scf.if %inside {
      %sum = scf.for %i = %c0 to %columns step %c1 iter_args(%s = %zero) -> f32 {
        %x = memref.load %in[%row, %i] : memref<?x?xf32>
        %next = arith.addf %s, %x : f32
        scf.yield %next : f32
      }
      memref.store %sum, %out[%row] : memref<?xf32>
    }
    gpu.return
  }
  gpu.func @block_per_row(%in: memref<?x?xf32>, %out: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %columns = memref.dim %in, %c1 : memref<?x?xf32>
    %row = gpu.block_id x
    %id = gpu.thread_id x
    %n = gpu.block_dim x
    %part = scf.for %i = %id to %columns step %n iter_args(%s = %zero) -> f32 {
      %x = memref.load %in[%row, %i] : memref<?x?xf32>
      %next = arith.addf %s, %x : f32
      scf.yield %next : f32
    }
    %sum = gpu.all_reduce add %part uniform {} : (f32) -> f32
    %first = arith.cmpi eq, %id, %c0 : index
    scf.if %first {
      memref.store %sum, %out[%row] : memref<?xf32>
    }
    gpu.return
  }
})mlir";

int main(int argc, char **argv) {
  uint32_t rows = 0, columns = 0;
  if (argc != 3 || !to_integer(argv[1], rows) ||
      !to_integer(argv[2], columns)) {
    errs() << "usage: " << argv[0] << " ROWS COLUMNS\n";
    return 1;
  }

  mlir::DialectRegistry registry;
  registry.insert<mlir::arith::ArithDialect, mlir::gpu::GPUDialect,
                  mlir::memref::MemRefDialect, mlir::scf::SCFDialect>();
  registerCostExternalModels(registry);
  mlir::MLIRContext context(registry);
  auto kernels = mlir::parseSourceString(kernelsText, &context);
  if (!kernels)
    return 1;

  KernelProblem problem{
      {cost::BufferArgument{{rows, columns}}, cost::BufferArgument{{rows}}}};

  std::vector<KernelCandidate> candidates;
  auto addCandidate = [&](StringRef kernel, int64_t blocks, int64_t threads) {
    cost::Launch launch;
    launch.grid = {blocks, 1, 1};
    launch.block = {threads, 1, 1};
    candidates.push_back(
        {formatv("{0}/{1}", kernel, threads),
         {{mlir::SymbolTable::lookupSymbolIn(*kernels, kernel), launch}}});
  };
  for (int64_t threads : {64, 256, 2048}) {
    addCandidate("thread_per_row", divideCeil(rows, threads), threads);
    addCandidate("block_per_row", rows, threads);
  }

  ExitOnError check("error: ");
  TimeModel model = check(TimeModel::load("", check(lookupTarget("h100"))));
  KernelRanking ranking = check(rankKernels(problem, candidates, model));

  for (const KernelRanking::Ranked &ranked : ranking.ranked)
    outs() << formatv("{0,-20}{1,9:F1} us, bound by {2}\n",
                      candidates[ranked.index].name, ranked.timeUs,
                      ranked.launches.front().resources.front().name);
  for (const KernelRanking::Rejected &rejected : ranking.rejected)
    outs() << formatv("{0,-20}rejected: {1}\n", candidates[rejected.index].name,
                      rejected.reason);
  return 0;
}
