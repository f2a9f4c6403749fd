add_tilecast_library(Search
  Buckets.cpp
  Config.cpp
  Constraints.cpp
  Cover.cpp
  Limits.cpp
  Pattern.cpp
  PatternParser.cpp
  USES Support Target)
