add_tilecast_unittest(Search BucketsTest.cpp ConfigTest.cpp ConstraintsTest.cpp USES Search)
