add_tilecast_library(Bundle
  Bundle.cpp
  Measurement.cpp
  USES Support
  )
