add_tilecast_unittest(Properties
  CountsTest.cpp
  ProgramRun.cpp
  ProgramWriter.cpp
  RandomConfigs.cpp
  RandomGenericOps.cpp
  RandomKernel.cpp
  RandomNamedOps.cpp
  RandomProgram.cpp
  TilingTest.cpp
  MLIR USES Analysis Executor Transforms)
