file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_tilecast_library(Dialect ${sources} MLIR USES Cost Search Target Support)
