add_tilecast_library(Search Config.cpp Limits.cpp
  USES Support Target)
