add_tilecast_unittest(Executor ExecutorTest.cpp ScalarTest.cpp
  MLIR USES Executor)
