add_tilecast_library(Lowering
  Fixups.cpp
  HostCode.cpp
  NaiveKernels.cpp
  Nvvm.cpp
  Softmax.cpp
  MLIR USES Dialect Target
  )
