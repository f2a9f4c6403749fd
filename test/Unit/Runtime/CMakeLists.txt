add_tilecast_unittest(Runtime DataTest.cpp USES Runtime)
