add_tilecast_unittest(Codegen ContractionSpaceTest.cpp ContractionTest.cpp
  MLIR USES Analysis Codegen Executor Model)
