add_tilecast_unittest(Search BucketsTest.cpp ConfigTest.cpp ConstraintsTest.cpp
  CoverTest.cpp GuidedSearchTest.cpp TuningLogTest.cpp USES Search)
