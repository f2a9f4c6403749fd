add_tilecast_library(Selection
  KernelRanking.cpp
  Ranking.cpp
  Selection.cpp
  MLIR USES Analysis Codegen Model)
