add_tilecast_library(Runtime
  Child.cpp
  Data.cpp
  Driver.cpp
  Memory.cpp
  Modules.cpp
  Run.cpp
  Runner.cpp
  USES Bundle
  )
target_link_libraries(TilecastRuntime PUBLIC ${CMAKE_DL_LIBS})
