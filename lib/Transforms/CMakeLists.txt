add_tilecast_library(Transforms
  ApplyTiles.cpp
  CostPasses.cpp
  LowerToGPU.cpp
  Registration.cpp
  SelectTiles.cpp
  SelectionOptions.cpp
  TileParallelLoops.cpp
  TransformOps.cpp
  MLIR USES Lowering Report Selection)
