add_tilecast_unittest(Bundle BundleTest.cpp USES Bundle)
