add_tilecast_library(Tuning
  Isolation.cpp
  Tasks.cpp
  Trials.cpp
  MLIR USES Packaging Selection)
