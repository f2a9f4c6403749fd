add_subdirectory(tilecast-opt)
add_subdirectory(tilecast-run)
add_subdirectory(tilecast)
