add_tilecast_executable(tilecast-example-rank-kernels RankKernels.cpp
  MLIR USES Selection)
