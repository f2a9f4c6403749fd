add_tilecast_library(Report
  Annotation.cpp
  CostFunctions.cpp
  CostReport.cpp
  CostTable.cpp
  ExprEmitter.cpp
  Fingerprint.cpp
  Prediction.cpp
  Sites.cpp
  Zeinfo.cpp
  MLIR USES Analysis Model)
