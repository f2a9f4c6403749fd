add_tilecast_unittest(Selection KernelRankingTest.cpp RankingTest.cpp
  MLIR USES Selection)
