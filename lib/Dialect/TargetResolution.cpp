//===- TargetResolution.cpp - Which GPU some IR is for --------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/TargetResolution.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/LLVMIR/XeVMDialect.h"
#include "tilecast/Support/Error.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecast;

/// The chip that `module` is compiled for, or an empty string. A target that
/// leaves its chip at MLIR's default names a vendor only.
static StringRef getChip(gpu::GPUModuleOp module) {
  if (!module.getTargetsAttr())
    return "";
  for (Attribute attr : module.getTargetsAttr()) {
    StringRef chip =
        llvm::TypeSwitch<Attribute, StringRef>(attr)
            .Case([](NVVM::NVVMTargetAttr target) {
              return target.getChip() == "sm_50" ? "sm_90" : target.getChip();
            })
            .Case([](ROCDL::ROCDLTargetAttr target) {
              return target.getChip() == "gfx900" ? "gfx942" : target.getChip();
            })
            .Case([](xevm::XeVMTargetAttr target) { return target.getChip(); })
            .Default(StringRef());
    if (!chip.empty())
      return chip;
  }
  return "";
}

llvm::Expected<Target> tilecast::resolveTarget(Operation *op,
                                               StringRef option) {
  if (!option.empty())
    return lookupTarget(option);
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto name = scope->getAttrOfType<StringAttr>(targetAttrName))
      return lookupTarget(name.getValue());

  if (auto module = op->getParentOfType<gpu::GPUModuleOp>())
    op = module;
  StringRef chip;
  op->walk<WalkOrder::PreOrder>([&](gpu::GPUModuleOp module) {
    chip = getChip(module);
    return chip.empty() ? WalkResult::skip() : WalkResult::interrupt();
  });
  if (chip.empty())
    return lookupTarget("h100");
  if (const Target *target = lookupTargetForArchitecture(chip))
    return *target;
  return makeError("no built-in target has the IR's chip '{0}'; name a target "
                   "or give a JSON file",
                   chip);
}
