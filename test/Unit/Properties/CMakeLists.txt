add_tilecast_unittest(Properties CountsTest.cpp RandomKernel.cpp
  MLIR USES Analysis Executor Transforms)
