//===- Matmul.h - The matmul kernel ---------------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A problem and a configuration make a schedule, if they are legal together;
// a schedule makes a plan. docs/tiling.md describes the kernel.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_MATMUL_H
#define TILECAST_CODEGEN_MATMUL_H

#include "tilecast/Codegen/Plan.h"
#include "tilecast/Search/Config.h"

namespace tilecast {

/// A matrix in global memory.
struct MatmulOperand {
  /// The loop that indexes each dimension.
  std::array<unsigned, 2> loops{};
  /// In elements.
  std::array<int64_t, 2> strides{};
  int64_t offset = 0;
  /// What is proven of the address that `offset` counts from, in bytes.
  int64_t alignment = plan::elementBytes;

  auto tie() const { return std::tie(loops, strides, offset, alignment); }
};

/// `result = initial + lhs * rhs` in f32: all that its kernel depends on.
struct MatmulProblem {
  enum Loop : unsigned { M, N, K };
  /// The kernel's arguments; there is an `Initial` only if it is read and is
  /// not the result itself.
  enum Argument : unsigned { Lhs, Rhs, Result, Initial };

  /// Positive.
  std::array<int64_t, 3> extents{};
  MatmulOperand lhs, rhs, result;
  /// If set, the bits of every initial value, which is then not read.
  std::optional<uint32_t> fillBits;
  /// Whether the initial values are in a buffer of their own, laid out like the
  /// result.
  bool hasInitialBuffer = false;

  /// Row-major, aligned matrices, and a result that is added to in place.
  static MatmulProblem getDense(int64_t m, int64_t n, int64_t k);

  bool operator<(const MatmulProblem &other) const;
};

/// How one operand's tiles get from global to shared memory. There a tile is
/// stored a row for each k, with `padding` after every `rowsPerGroup` rows.
struct Staging {
  /// The parallel loop that indexes the operand.
  unsigned loop = 0;
  /// The loop along which the operand is read, `width` elements at a time, by
  /// runs of `run` neighbouring threads.
  unsigned fastLoop = 0;
  int64_t width = 1;
  int64_t run = 1;
  int64_t rowsPerGroup = 1;
  int64_t padding = 0;
  /// Within a stage, in elements.
  int64_t start = 0;
  int64_t size = 0;
};

/// A legal configuration with every choice made. Arrays are by loop.
struct MatmulSchedule {
  MatmulProblem problem;
  std::array<int64_t, 3> block{};
  std::array<int64_t, 3> thread{};
  /// The threads of a warp, and the warps of a block.
  std::array<int64_t, 3> lanes{};
  std::array<int64_t, 3> warps{};
  /// A thread's tile is made of strips of this many neighbours.
  std::array<int64_t, 2> strip{};
  std::array<Staging, 2> staging;
  int64_t stages = 1;
  /// The elements in one access to the result.
  int64_t resultWidth = 1;
  /// The row length of the partial sums in shared memory.
  int64_t partialPitch = 0;
  Resources resources;

  /// The tiles that cover `loop`.
  int64_t getNumTiles(unsigned loop) const {
    return llvm::divideCeilSigned(problem.extents[loop], block[loop]);
  }
  /// Among how many threads each sum is split.
  int64_t getNumParts() const {
    return block[MatmulProblem::K] / thread[MatmulProblem::K];
  }
  int64_t getStageSize() const { return staging[1].start + staging[1].size; }
};

/// The one check of a configuration, whether selected or written by hand. The
/// error says why it is not legal.
llvm::Expected<MatmulSchedule> scheduleMatmul(const MatmulProblem &problem,
                                              const Config &config,
                                              const Target &target);

plan::Plan planMatmul(const MatmulSchedule &schedule);

} // namespace tilecast

#endif // TILECAST_CODEGEN_MATMUL_H
