add_tilecast_unittest(Support FilesTest.cpp USES Support)
