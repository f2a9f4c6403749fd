//===- Tiling.h - From linalg ops to kernels ------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_CODEGEN_TILING_H
#define TILECAST_CODEGEN_TILING_H

#include "mlir/IR/PatternMatch.h"
#include "tilecast/Codegen/Generator.h"

namespace tilecast {

class Surroundings;

/// Where the host gets one of a kernel's arguments from.
struct KernelArgument {
  enum class Kind : uint8_t {
    Value,  ///< `value` itself, or the buffer of that tensor.
    Result, ///< A new buffer, which takes the place of the tensor `value`.
    Size,   ///< The size of `value` in `dimension`.
  };
  Kind kind = Kind::Value;
  mlir::Value value;
  unsigned dimension = 0;
};

/// Linalg ops that can run as one kernel. It goes stale if they, what defines
/// their operands, or what lies between them is edited.
struct TileableGroup {
  /// The op whose loops are the problem's, and which has the tiles.
  mlir::Operation *anchor = nullptr;
  /// That op and those fused with it, in order. The kernel replaces the last.
  llvm::SmallVector<mlir::Operation *, 1> members;
  /// The fills whose values the kernel makes by itself.
  llvm::SmallVector<mlir::Operation *, 1> fills;
  Problem problem;
  /// One for each of the problem's operands.
  llvm::SmallVector<KernelArgument, 4> arguments;
};

/// Whether `op` is a linalg op that computes on whole tensors or memrefs.
bool isLinalgComputation(mlir::Operation *op);
/// Whether `op` is one that writes each element once, and so can be fused.
bool isElementwise(mlir::Operation *op);

/// Finds what linalg ops compute. It goes stale if calls change.
class Matcher {
public:
  /// The most ops in one kernel.
  static constexpr size_t maxMembers = 128;

  /// For the ops of the module that `op` is in.
  explicit Matcher(mlir::Operation *op);
  ~Matcher();

  /// `others` are in the anchor's block, in any order. The error is no fault of
  /// the IR's: it says why the ops are declined, or cannot be fused.
  llvm::Expected<TileableGroup>
  match(mlir::Operation *anchor, llvm::ArrayRef<mlir::Operation *> others = {});

private:
  std::unique_ptr<Surroundings> surroundings;
};

/// A group with a legal configuration.
struct ConfiguredGroup : TileableGroup {
  Config config;
};

/// Checks the `tilecast.config` of each linalg op under `root` against the op,
/// its group and `target`. Fails with an error on each op that is at fault.
mlir::FailureOr<std::vector<ConfiguredGroup>>
findConfiguredGroups(mlir::Operation *root, const Target &target);

/// Replaces the groups by launches. It cannot fail. The dialects of
/// `plan::getGeneratedDialects` must be loaded, and `bufferization` and
/// `tensor`.
void applyTiles(mlir::RewriterBase &rewriter,
                llvm::ArrayRef<ConfiguredGroup> groups, const Target &target);

} // namespace tilecast

#endif // TILECAST_CODEGEN_TILING_H
