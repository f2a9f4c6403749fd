add_tilecast_unittest(Cost
  CountsTest.cpp
  LaunchTest.cpp
  USES Cost)
