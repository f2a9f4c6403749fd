add_tilecast_library(Search
  Buckets.cpp
  Config.cpp
  Constraints.cpp
  Cover.cpp
  GuidedSearch.cpp
  Limits.cpp
  Pattern.cpp
  PatternParser.cpp
  TuningLog.cpp
  USES Support Target)
