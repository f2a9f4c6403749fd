//===- TransformOps.td - Tilecast's transform ops -------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_TRANSFORMOPS_TD
#define TILECAST_TRANSFORMS_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def SelectTilesOp : Op<Transform_Dialect, "tilecast.select_tiles", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let cppNamespace = "::tilecast";
  let summary = "Choose sizes for `tile_using_forall` with the time model";
  let description = [{
    Chooses how to share one structured linalg op among blocks of `threads`
    threads, with a thread for each element. Both results have an integer for
    each loop of the op: `tile_sizes` for tiling it into blocks, and
    `num_threads` for tiling a block's part into threads.

    The last three parallel loops, or as many as there are, get positive numbers
    whose product is at most `threads`. Other loops, and so all reductions, get
    0, which leaves them whole.

    `target` and `model` are as for `tilecast-select-tiles`.

    #### Return modes

    Reads the handle, and changes no payload. It fails silenceably unless the
    handle has exactly one op, and if that op is declined. An unknown target or
    model is a definite failure.
  }];

  let arguments = (ins
    TransformHandleTypeInterface:$op,
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "256">:$threads,
    OptionalAttr<StrAttr>:$target,
    OptionalAttr<StrAttr>:$model);
  let results = (outs TransformParamTypeInterface:$tile_sizes,
                      TransformParamTypeInterface:$num_threads);
  let assemblyFormat = "$op attr-dict `:` functional-type(operands, results)";
}

#endif // TILECAST_TRANSFORMS_TRANSFORMOPS_TD
