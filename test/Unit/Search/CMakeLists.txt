add_tilecast_unittest(Search ConfigTest.cpp ConstraintsTest.cpp
  TileSpaceTest.cpp USES Search)
