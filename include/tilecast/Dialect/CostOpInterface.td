//===- CostOpInterface.td - What an op costs ------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_COSTOPINTERFACE_TD
#define TILECAST_DIALECT_COSTOPINTERFACE_TD

include "mlir/IR/OpBase.td"

def Tilecast_CostOpInterface : OpInterface<"CostOpInterface"> {
  let cppNamespace = "::tilecast";
  let description = [{
    An op that can say what one thread's execution of it does. The op states
    facts; the analysis owns how they are summed. An op without this interface
    is named in the result as an unknown, and makes the result inexact.
  }];
  let methods = [
    InterfaceMethod<[{
        Reports the op's work and memory accesses to `builder`. Reporting
        nothing says that the op is free. Failing, before anything is reported,
        says that the cost of this instance is unknown.
      }],
      "::llvm::LogicalResult", "describeCost",
      (ins "::tilecast::OpCostBuilder &":$builder)>
  ];
}

#endif // TILECAST_DIALECT_COSTOPINTERFACE_TD
