add_tilecast_unittest(Codegen MatmulTest.cpp
  MLIR USES Analysis Executor Selection)
