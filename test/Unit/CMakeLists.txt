find_package(GTest REQUIRED CONFIG)

add_tilecast_subdirectories()
