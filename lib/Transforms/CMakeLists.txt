add_tilecast_library(Transforms
  ApplyTiles.cpp
  CostPasses.cpp
  LowerToNVVM.cpp
  Registration.cpp
  SelectTiles.cpp
  MLIR USES Lowering Report Selection)
