add_tilecast_library(Packaging
  Arguments.cpp
  Functions.cpp
  HostProgram.cpp
  Kernels.cpp
  Launches.cpp
  Object.cpp
  Tolerance.cpp
  MLIR USES Bundle Cost Lowering
  )
