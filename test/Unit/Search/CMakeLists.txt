add_tilecast_unittest(Search ConfigTest.cpp TileSpaceTest.cpp USES Search)
