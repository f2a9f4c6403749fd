add_tilecast_unittest(Search BucketsTest.cpp ConfigTest.cpp ConstraintsTest.cpp
  GuidedSearchTest.cpp TuningLogTest.cpp USES Search)
