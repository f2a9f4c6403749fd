add_tilecast_library(Cost
  Binding.cpp
  Counts.cpp
  Launch.cpp
  Place.cpp
  Summary.cpp
  Totals.cpp
  Tree.cpp
  USES Support Symbolic)
