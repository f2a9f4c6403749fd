add_tilecast_library(Selection Ranking.cpp Selection.cpp
  MLIR USES Codegen Model)
