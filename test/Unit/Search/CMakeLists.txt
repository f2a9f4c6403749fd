add_tilecast_unittest(Search ConfigTest.cpp ConstraintsTest.cpp USES Search)
