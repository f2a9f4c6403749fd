add_tilecast_unittest(Analysis
  KernelCostTest.cpp
  MLIR USES Analysis)
