# A target comes after its base, and the first of an architecture stands for it.
set(targets h100 h200 a100 a6000 rtx3090 rtx4090 l4 b200 mi300x mi250x pvc bmg)
list(TRANSFORM targets REPLACE ".+" "${PROJECT_SOURCE_DIR}/data/targets/\\0.json")
include(EmbedFiles)
tilecast_embed_files(Targets.inc ${targets})

add_tilecast_library(Target
  Occupancy.cpp
  Target.cpp
  USES Support
  )
target_include_directories(TilecastTarget PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
