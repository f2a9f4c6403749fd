add_tilecast_executable(tilecast-opt tilecast-opt.cpp MLIR USES Transforms)
target_link_libraries(tilecast-opt PRIVATE MLIROptLib)
