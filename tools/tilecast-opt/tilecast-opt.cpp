//===- tilecast-opt.cpp - mlir-opt with Tilecast built in -----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tilecast/Transforms/Registration.h"

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  tilecast::registerTilecastPasses();

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllGPUToLLVMIRTranslations(registry);
  tilecast::registerTilecast(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Tilecast optimizer driver\n", registry));
}
