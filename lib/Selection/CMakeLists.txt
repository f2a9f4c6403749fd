add_tilecast_library(Selection Fusion.cpp GroupRanker.cpp Ranking.cpp Selection.cpp
  MLIR USES Codegen Model)
