add_tilecast_library(Support
  Files.cpp
  )
