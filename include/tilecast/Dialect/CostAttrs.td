//===- CostAttrs.td - Costs as attributes ---------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_COSTATTRS_TD
#define TILECAST_DIALECT_COSTATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"
include "tilecast/Dialect/Dialect.td"

def Tilecast_CostAttr : AttrDef<Tilecast_Dialect, "Cost", [OpAsmAttrInterface]> {
  let mnemonic = "cost";
  let summary = "A kernel's cost, as a nested symbolic expression";
  let description = [{
    The cost of one thread is the counts of `tree`, plus `count` times the cost
    of each of its `children`. An expression is an integer, or a string over the
    thread and block ids, the `parameters` and the `unknowns`.

    ```mlir
    #tilecast.cost<version = 1, certainty = "exact", arguments = 1,
      grid = [1, 1, 1], block = [32, 1, 1],
      parameters = [
        {name = "arg0", source = "argument", argument = 0, bits = 64}
      ],
      tree = {child_loops = 1, children = [
        {kind = "loop", id = 0, level = 1, child_loops = 0,
         count = "max(arg0, 0)", cycles = 2, flops = 1}
      ]}>
    ```

    The same fields in a builtin dictionary mean the same, for tools that do not
    load this dialect. docs/cost-outputs.md describes each field.
  }];

  let parameters = (ins "::mlir::DictionaryAttr":$fields);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    ::mlir::OpAsmAliasResult getAlias(::llvm::raw_ostream &os) const {
      os << "cost";
      return ::mlir::OpAsmAliasResult::OverridableAlias;
    }
  }];
}

#endif // TILECAST_DIALECT_COSTATTRS_TD
