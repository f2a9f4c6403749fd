//===- TilePasses.td - The passes that choose and apply tiles -------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_TILEPASSES_TD
#define TILECAST_TRANSFORMS_TILEPASSES_TD

include "mlir/Pass/PassBase.td"
include "tilecast/Transforms/SelectionOptions.td"

def SelectTilesPass : Pass<"tilecast-select-tiles", "::mlir::ModuleOp"> {
  let summary = "Choose tiles with the time model";
  let description = [{
    Writes `tilecast.config` on each op that can be tiled and has none: of the
    legal candidates, the one whose kernel the model predicts to be fastest.
    A configuration that is already there is checked and kept. An op that
    cannot be tiled gets a remark that says why.

    `only` and `ignore` constrain the candidates, and the optimization remarks
    of the category `tilecast` explain each choice; see docs/selection.md.

    The target is recorded on the module as `tilecast.target`, where later
    passes read it.
  }];
  let options = [
    Option<"target", "target", "std::string", /*default=*/"",
           "A GPU's name or JSON description (default: the IR's target, else "
           "h100)">,
    Option<"model", "model", "std::string", /*default=*/"",
           "A time model's name, or a model file">,
  ] # selectionOptions # [
    Option<"generator", "generator", "std::string", /*default=*/"\"tilecast\"",
           "What will make the kernels: tilecast, or upstream's parallel-loops">,
  ];
  let dependentDialects = ["::tilecast::TilecastDialect"];
}

def ApplyTilesPass : Pass<"tilecast-apply-tiles", "::mlir::ModuleOp"> {
  let summary = "Turn each op that has a configuration into a GPU launch";
  let description = [{
    Replaces each op that has a `tilecast.config` by a `gpu.launch`. If any
    configuration is not legal for its op on the module's target, the pass
    fails and changes nothing.

    An op on tensors reads them through `bufferization.to_buffer`, and writes a
    new buffer. docs/kernel-contract.md says what the kernels assume.
  }];
  let options = [
    Option<"target", "target", "std::string", /*default=*/"",
           "A GPU's name or JSON description (default: the IR's target, else "
           "h100)">,
  ];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

def TileParallelLoopsPass
    : Pass<"tilecast-tile-parallel-loops", "::mlir::ModuleOp"> {
  let summary = "Tile each op as upstream's passes would, with its own sizes";
  let description = [{
    Stands in for `convert-linalg-to-parallel-loops` and
    `scf-parallel-loop-tiling{no-min-max-bounds=true}`, which can only give all
    ops the same sizes. Each op that has a `tilecast.config`, as
    `tilecast-select-tiles{generator=parallel-loops}` writes it, becomes
    `scf.parallel` loops that are tiled by its `block`. If any configuration is
    not legal, or its op is on tensors, the pass fails and changes nothing.
  }];
  let options = [
    Option<"target", "target", "std::string", /*default=*/"",
           "A GPU's name or JSON description (default: the IR's target, else "
           "h100)">,
  ];
}

#endif // TILECAST_TRANSFORMS_TILEPASSES_TD
