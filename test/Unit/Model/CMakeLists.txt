add_tilecast_unittest(Model
  AddressesTest.cpp
  FeaturesTest.cpp
  ModelTest.cpp
  USES Model
  )
