add_tilecast_unittest(Target OccupancyTest.cpp TargetTest.cpp USES Target)

# NVIDIA's calculator is a header that needs no GPU.
find_path(TILECAST_CUDA_OCCUPANCY_DIR cuda_occupancy.h
  HINTS ENV CUDA_HOME ENV CUDA_ROOT /usr/local/cuda PATH_SUFFIXES include)
if(TILECAST_CUDA_OCCUPANCY_DIR)
  target_sources(TilecastTargetTests PRIVATE CudaOccupancyTest.cpp)
  target_include_directories(TilecastTargetTests SYSTEM PRIVATE
    ${TILECAST_CUDA_OCCUPANCY_DIR})
endif()
