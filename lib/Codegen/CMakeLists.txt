add_tilecast_library(Codegen
  Arithmetic.cpp
  Emit.cpp
  Generator.cpp
  IndexEmitter.cpp
  IndexProgram.cpp
  PlanBuilder.cpp
  PlanCost.cpp
  Problem.cpp
  ProblemLoops.cpp
  Surroundings.cpp
  MLIR USES Cost Dialect Search)
