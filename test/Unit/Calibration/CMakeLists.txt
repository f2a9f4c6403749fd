if(TILECAST_HAS_CERES)
  add_tilecast_unittest(Calibration CalibrationTest.cpp USES Calibration)
endif()
