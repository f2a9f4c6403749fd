add_tilecast_library(Lowering
  HostCode.cpp
  NaiveKernels.cpp
  Nvvm.cpp
  MLIR USES Dialect Target
  )
