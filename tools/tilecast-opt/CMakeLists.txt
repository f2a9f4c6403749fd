add_tilecast_tool(tilecast-opt tilecast-opt.cpp USES Transforms)
target_link_libraries(tilecast-opt PRIVATE MLIROptLib)
