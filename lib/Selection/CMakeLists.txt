add_tilecast_library(Selection
  Fusion.cpp
  GroupRanker.cpp
  KernelRanking.cpp
  NestRanking.cpp
  Ranking.cpp
  Screening.cpp
  Selection.cpp
  MLIR USES Analysis Codegen Model)
