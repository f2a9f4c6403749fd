add_tilecast_unittest(OpCosts OpCostsTest.cpp MLIR USES Analysis)
