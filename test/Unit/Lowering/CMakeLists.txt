add_tilecast_unittest(Lowering NaiveKernelsTest.cpp MLIR USES Executor Lowering)
