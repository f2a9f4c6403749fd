add_tilecast_executable(tilecast-analysis-speed AnalysisSpeed.cpp
  MLIR USES Analysis Transforms)
