add_tilecast_library(Executor
  Array.cpp
  Bufferize.cpp
  CodeBuilder.cpp
  Comparison.cpp
  CompileArithmetic.cpp
  CompileControlFlow.cpp
  CompileGpu.cpp
  CompileMemory.cpp
  CompileVector.cpp
  Compiler.cpp
  Executor.cpp
  Machine.cpp
  Memory.cpp
  Scalar.cpp
  MLIR
  USES Support
  )
