add_tilecast_library(Transforms
  ApplyTiles.cpp
  CostPasses.cpp
  LowerToGPU.cpp
  Registration.cpp
  SelectTiles.cpp
  MLIR USES Lowering Report Selection)
