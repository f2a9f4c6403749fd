add_tilecast_library(Calibration Calibration.cpp USES Model)

# Without Ceres everything builds, and `tilecast calibrate` says what it lacks.
find_package(Ceres 2.0 QUIET CONFIG)
if(Ceres_FOUND)
  target_sources(TilecastCalibration PRIVATE
    Correction.cpp
    Formulas.cpp
    Linear.cpp
    )
  set_source_files_properties(Calibration.cpp PROPERTIES
    COMPILE_DEFINITIONS TILECAST_HAS_CERES)
  target_link_libraries(TilecastCalibration PRIVATE Ceres::ceres)
else()
  message(STATUS "Ceres was not found, so tilecast cannot calibrate models")
endif()
set(TILECAST_HAS_CERES ${Ceres_FOUND} CACHE INTERNAL "")
