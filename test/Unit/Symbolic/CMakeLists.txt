add_tilecast_unittest(Symbolic
  ExprTest.cpp
  PropertyTest.cpp
  SumTest.cpp
  USES Symbolic)
