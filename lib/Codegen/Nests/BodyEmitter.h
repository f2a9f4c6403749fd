//===- BodyEmitter.h - Copying a nest's ops into a kernel -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_LIB_CODEGEN_NESTS_BODYEMITTER_H
#define TILECAST_LIB_CODEGEN_NESTS_BODYEMITTER_H

#include "Analysis.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/IRMapping.h"

namespace tilecast::nests {

/// The values of one of the iterations that a thread runs.
struct Iteration {
  mlir::IRMapping values;
  /// By index into `Band::registers`; null while one holds nothing.
  llvm::SmallVector<mlir::Value> registers;
};

struct Bounds {
  mlir::Value lower, upper, step;
};

/// Copies ops once for each iteration, sharing what is the same for several.
/// Affine ops are lowered on the way, since thread ids are no affine
/// dimensions.
class BodyEmitter {
public:
  using Iterations = llvm::MutableArrayRef<Iteration>;
  /// Gives what the code before the launch has for a value of the nest.
  using HostLookup = llvm::function_ref<mlir::Value(mlir::Value)>;

  BodyEmitter(mlir::ImplicitLocOpBuilder &builder, mlir::gpu::LaunchOp launch,
              const Band &band, Analysis &analysis, HostLookup getOnHost)
      : builder(builder), launch(launch), band(band), analysis(analysis),
        getOnHost(getOnHost) {}

  void emit(mlir::Operation *op, Iterations iterations);
  /// For each dimension of a counted loop.
  llvm::SmallVector<Bounds, 1> emitBounds(mlir::Operation *loop,
                                          Iteration &iteration);

private:
  mlir::Value lookup(mlir::Value value, Iteration &iteration);
  llvm::SmallVector<mlir::Value> lookup(mlir::ValueRange values,
                                        Iteration &iteration);
  mlir::Value emitAffine(mlir::AffineExpr expr, unsigned numDims,
                         mlir::ValueRange operands);
  llvm::SmallVector<mlir::Value> emitAffine(mlir::AffineMap map,
                                            mlir::ValueRange operands,
                                            Iteration &iteration);
  template <typename CombineOp>
  mlir::Value combine(mlir::ValueRange values);

  void emitOnce(mlir::Operation *op, Iteration &iteration);
  void clone(mlir::Operation *op, Iteration &iteration);
  void emitBranch(mlir::Operation *op, Iterations iterations);
  void emitLoop(mlir::Operation *op, Iterations iterations);
  void moveRegisters(mlir::Operation *loop, mlir::Value runs, bool isLoad,
                     Iterations iterations);
  llvm::SmallVector<mlir::Value *> getCarried(mlir::Operation *op,
                                              Iterations iterations);
  llvm::SmallVector<mlir::Value> emitBlock(mlir::Block &block,
                                           Iterations iterations);

  mlir::ImplicitLocOpBuilder &builder;
  mlir::gpu::LaunchOp launch;
  const Band &band;
  Analysis &analysis;
  HostLookup getOnHost;
  llvm::DenseMap<mlir::Value, mlir::Value> captured;
};

} // namespace tilecast::nests

#endif // TILECAST_LIB_CODEGEN_NESTS_BODYEMITTER_H
