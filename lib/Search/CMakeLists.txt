add_tilecast_library(Search Config.cpp Limits.cpp TileSpace.cpp
  USES Support Target)
