//===- Regressors.cpp - What the regressions work on ----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Model/FittedModel.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

Regressors model::computeLinearRegressors(const Features &f,
                                          const Target &target) {
  using std::log, std::log1p;
  auto lanes = double(target.warpSize), cores = double(target.numCores);
  double blocks = f.blocks, threads = f.threadsPerBlock;
  double warps = blocks * f.warpsPerBlock, ops = f.instructions / warps;
  double globalBits = (f.l1LoadSectors + f.l2StoreSectors) *
                      double(target.sectorBytes) * 8 / (warps * lanes);
  double intensity = std::min((f.fp32Instructions + f.fp64Instructions) /
                                  warps / std::max(globalBits, 1.),
                              4.);
  // Work is put as microseconds at the nominal rate, plus one for the launch.
  auto onCores = [&](double cycles) {
    return log1p(cycles / (std::min(cores, blocks) * target.clockGHz * 1000));
  };
  const double ones[] = {1, 1, 1, 1};
  double accesses = std::max(f.globalLoads + f.globalStores, 1.);
  return {
      {"intercept", 1},
      {"log_threads", log1p(threads)},
      {"intensity", intensity},
      {"log_ops_per_block", log1p(ops / blocks)},
      {"log_ops_per_thread", log1p(ops / (blocks * threads))},
      {"log_inverse_threads", log1p(1 / (blocks * threads))},
      {"log_blocks_by_warps", log(blocks) * log(lanes / threads)},
      {"fill", std::min(blocks * threads / 2048, 1.)},
      {"shared_bits", std::min(f.sharedAccesses / warps * 32 / 65536, 4.)},
      {"idle_lanes", (lanes - threads) / lanes},
      {"log_blocks_per_op", log1p(blocks / ops)},
      {"log_threads_per_op", log1p(blocks * threads / ops)},
      {"private_per_global", log1p(f.localPasses / accesses)},
      {"intensity_by_bits", intensity * log1p(globalBits)},
      {"intensity_by_threads", intensity * log1p(threads)},
      {"log_barriers", log1p(f.barriers / warps)},
      {"log_branches", log1p(f.branches / warps)},
      {"log_registers", log(f.registers)},
      {"log_iterations", log(f.iterations)},
      {"log_sectors_per_access",
       log1p((f.l1LoadSectors + f.l2StoreSectors) / accesses)},
      {"log_resident_warps", log(f.blocksPerCore * f.warpsPerBlock)},
      {"log_imbalance", log(f.imbalance)},
      {"log_work", log1p(computeWorkUs(ones, f, target))},
      {"log_issue", onCores(f.instructions / double(target.partitionsPerCore))},
      {"log_l1", onCores(f.sharedPasses + f.globalPasses + f.extraLines)},
      {"log_l2", onCores(f.l2LoadSectors + f.l2StoreSectors)},
      {"log_dram", log1p((f.dramReadBytes + f.dramWriteBytes) /
                         target.dramGBPerSecond / 1000)},
      {"log_atomics", log1p(f.hottestAtomicPasses / target.clockGHz / 1000)},
      {"log_dispatch", onCores(blocks * 100)},
      {"log_path", onCores((f.pathBusyCycles + f.pathDependentCycles +
                            500 * f.pathL2Trips) *
                           std::ceil(blocks / cores / f.blocksPerCore) *
                           std::min(cores, blocks))},
  };
}

Regressors model::computeCorrectionRegressors(
    const Features &f, const Target &target,
    const PhysicalFormula::Breakdown<double> &physical) {
  Regressors result;
  for (auto [name, time] : zip(PhysicalFormula::resourceNames, physical.times))
    result.push_back({name, time / physical.timeUs});
  return result;
}
