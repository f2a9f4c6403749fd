add_tilecast_unittest(Selection RankingTest.cpp MLIR USES Selection)
