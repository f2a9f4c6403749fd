//===- Executor.cpp - Running kernels on the CPU --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Executor/Executor.h"

#include "Compiler.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilecast::exec;

void Problem::emit() const {
  InFlightDiagnostic error = emitError(location, message);
  if (otherAccess)
    error.attachNote(otherAccess) << "the other access is here";
}

static bool fits(const Array &array, Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  SmallVector<int64_t> shape(shaped ? shaped.getShape() : ArrayRef<int64_t>());
  if (getNumParts(type) == 2)
    shape.push_back(2);
  return array.elementType == getPartType(type) &&
         succeeded(verifyCompatibleShape(array.shape, shape));
}

/// The program is compiled for these very arguments, so they are constants.
static FailureOr<Regs> passArguments(Compiler &c, FunctionOpInterface function,
                                     ArrayRef<Array> arguments) {
  if (function.isExternal())
    return c.refuse("it has no body");
  if (arguments.size() != function.getNumArguments())
    return c.refuse("it takes " + Twine(function.getNumArguments()) +
                    " arguments, not " + Twine(arguments.size()));
  Regs regs;
  for (auto [number, array, type] :
       llvm::enumerate(arguments, function.getArgumentTypes())) {
    if (failed(c.checkType(type)))
      return failure();
    if (!fits(array, type))
      return c.refuse("argument " + Twine(number) + " is of another type");
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref) {
      for (int64_t index = 0; index < array.getNumElements(); ++index)
        regs.push_back(c.getConstant(array.getBits(index)));
      continue;
    }
    View view;
    view.buffer = c.getConstant(
        c.compilation.memory.adopt(array.storage, getSpace(memref)));
    int64_t parts = getNumParts(type);
    view.offset = c.getConstant(array.offset / parts);
    for (int64_t dim = 0; dim < memref.getRank(); ++dim) {
      view.sizes.push_back(c.getConstant(array.shape[dim]));
      view.strides.push_back(c.getConstant(array.strides[dim] / parts));
    }
    regs.append(view.pack());
  }
  return regs;
}

/// Takes a result from the front of `words`. Fails for a memref whose elements
/// are not all there.
static FailureOr<Array> takeResult(Type type, ArrayRef<Word> &words,
                                   Memory &memory) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref) {
    Array array = llvm::cantFail(Array::get(type, {}, UINT64_MAX));
    for (int64_t index = 0; index < array.getNumElements(); ++index)
      array.setBits(index, words.consume_front());
    return array;
  }

  Array array;
  array.elementType = getPartType(memref);
  const Buffer &buffer = memory[words.consume_front()];
  array.storage = buffer.storage;
  int64_t bytes = getElementBytes(memref);
  array.offset = words.consume_front() / bytes;
  array.offset += words.consume_front();
  for (auto *field : {&array.shape, &array.strides})
    for (int64_t dim = 0; dim < memref.getRank(); ++dim)
      field->push_back(words.consume_front());
  if (getNumParts(type) == 2)
    array.splitIntoParts();
  if (llvm::is_contained(array.shape, 0))
    return array;

  llvm::DynamicAPInt first(array.offset);
  llvm::DynamicAPInt last(array.offset);
  for (auto [size, stride] : llvm::zip(array.shape, array.strides)) {
    if (size < 0)
      return failure();
    (stride < 0 ? first : last) += llvm::DynamicAPInt(size - 1) * stride;
  }
  if (first < 0 || last >= int64_t(buffer.size / Format::get(type).getBytes()))
    return failure();
  return array;
}

/// Runs the host code that `emit` makes of the arguments' registers.
static Execution
run(FunctionOpInterface function, ArrayRef<Array> arguments,
    const Options &options,
    function_ref<FailureOr<Regs>(Compiler &, ArrayRef<Reg>)> emit) {
  Compilation compilation(options);
  Compiler host(compilation, function, /*isKernel=*/false);
  FailureOr<Regs> regs = passArguments(host, function, arguments);
  for (Type type : function.getResultTypes())
    if (!Format::isSupported(getPartType(type)))
      regs = host.refuse("a result's elements are not scalars");
  if (succeeded(regs))
    regs = emit(host, *regs);
  Execution execution;
  if (failed(regs)) {
    execution.problem = compilation.problem;
    return execution;
  }

  compilation.program.host = host.finish();
  std::vector<Word> registers =
      runProgram(compilation.program, compilation.memory, options, execution);
  if (execution.problem)
    return execution;

  SmallVector<Word> words =
      llvm::map_to_vector(*regs, [&](Reg reg) { return registers[reg]; });
  ArrayRef<Word> rest = words;
  for (Type type : function.getResultTypes()) {
    FailureOr<Array> result = takeResult(type, rest, compilation.memory);
    if (failed(result)) {
      execution.problem = Problem{Problem::Kind::Fault, function.getLoc(),
                                  "a result is freed or outside its buffer"};
      break;
    }
    execution.results.push_back(*result);
  }
  return execution;
}

Execution tilecast::exec::runFunction(FunctionOpInterface function,
                                      ArrayRef<Array> arguments,
                                      const Options &options) {
  return run(function, arguments, options,
             [&](Compiler &c, ArrayRef<Reg> regs) {
               return c.compileRegion(function.getFunctionBody(), regs);
             });
}

Execution tilecast::exec::runKernel(FunctionOpInterface kernel,
                                    const LaunchSizes &sizes,
                                    ArrayRef<Array> arguments,
                                    const Options &options) {
  return run(kernel, arguments, options,
             [&](Compiler &c, ArrayRef<Reg> regs) -> FailureOr<Regs> {
               if (kernel.getNumResults() != 0)
                 return c.refuse("a kernel cannot have results");
               Regs all;
               for (int64_t size :
                    llvm::concat<const int64_t>(sizes.grid, sizes.block))
                 all.push_back(c.getConstant(size));
               all.push_back(c.getConstant(sizes.dynamicSharedBytes));
               if (failed(emitLaunch(c, kernel, all, regs)))
                 return failure();
               return Regs();
             });
}
