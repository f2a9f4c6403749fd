file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_tilecast_library(Report ${sources} MLIR USES Analysis Model)
