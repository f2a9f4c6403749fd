add_tilecast_executable(tilecast-analysis-speed AnalysisSpeed.cpp
  MLIR USES Analysis Transforms)
add_tilecast_executable(tilecast-pipeline-speed PipelineSpeed.cpp
  MLIR USES Transforms)
add_tilecast_executable(tilecast-replay Replay.cpp USES Search)
