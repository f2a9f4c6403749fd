add_tilecast_unittest(Search ConfigTest.cpp USES Search)
