add_tilecast_library(Codegen
  Apply.cpp
  Emit.cpp
  IndexProgram.cpp
  Match.cpp
  Surroundings.cpp
  MatmulPlan.cpp
  MatmulSchedule.cpp
  PlanBuilder.cpp
  PlanCost.cpp
  MLIR USES Cost Dialect Search)
