add_tilecast_library(Lowering
  Fixups.cpp
  HostCode.cpp
  NaiveKernels.cpp
  Nvvm.cpp
  MLIR USES Dialect Target
  )
