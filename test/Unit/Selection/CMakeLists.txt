add_tilecast_unittest(Selection KernelRankingTest.cpp RankingTest.cpp
  TuningKeyTest.cpp
  MLIR USES Selection)
