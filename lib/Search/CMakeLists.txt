add_tilecast_library(Search
  Config.cpp
  Constraints.cpp
  Limits.cpp
  Pattern.cpp
  PatternParser.cpp
  TileSpace.cpp
  USES Support Target)
