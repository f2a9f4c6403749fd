//===- CheckLaunch.cpp - Executing a launch that is given as JSON ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CheckLaunch.h"

#include "mlir/IR/TypeUtilities.h"
#include "tilecast/Packaging/Packaging.h"
#include "tilecast/Runtime/Data.h"

using namespace mlir;
using namespace tilecast;

static std::shared_ptr<std::vector<char>> fill(const bundle::Buffer &buffer) {
  auto data = std::make_shared<std::vector<char>>(buffer.getSizeInBytes(), -1);
  if (buffer.fill)
    runtime::generate(buffer.type, *buffer.fill, 0, *data);
  for (auto [index, value] : llvm::enumerate(buffer.values))
    runtime::storeElement(buffer.type, value,
                          &(*data)[index * getSizeInBytes(buffer.type)]);
  return data;
}

/// Takes an argument from the front of `parameters`, where a memref is two
/// pointers, an offset, its sizes and its strides.
static exec::Array takeArgument(Type type, ArrayRef<bundle::Buffer> buffers,
                                ArrayRef<bundle::Parameter> &parameters) {
  auto take = [&] { return parameters.consume_front().value; };
  exec::Array array;
  array.elementType = getElementTypeOrSelf(type);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref) {
    array.storage = std::make_shared<std::vector<char>>(sizeof(int64_t));
    array.setBits(0, take());
    return array;
  }
  take();
  array.storage = fill(buffers[take()]);
  array.offset = take();
  for (auto *field : {&array.shape, &array.strides})
    for (int64_t dim = 0; dim < memref.getRank(); ++dim)
      field->push_back(take());
  return array;
}

llvm::Expected<exec::Execution>
tool::executeLaunch(gpu::GPUFuncOp kernel, const llvm::json::Object &line,
                    const exec::Options &options) {
  llvm::Expected<bundle::Program> program = describeLaunch(kernel, line);
  if (!program)
    return program.takeError();
  uint64_t bytes = 0;
  for (const bundle::Buffer &buffer : program->buffers)
    bytes += buffer.getSizeInBytes();
  if (bytes > options.maxBytes)
    return exec::Execution{
        exec::Problem{exec::Problem::Kind::TooLarge, kernel.getLoc(),
                      "the arguments do not fit the memory limit"}};

  const bundle::Launch &launch = program->launches.front();
  ArrayRef<bundle::Parameter> parameters = launch.parameters;
  std::vector<exec::Array> arguments;
  for (Type type : kernel.getArgumentTypes())
    arguments.push_back(takeArgument(type, program->buffers, parameters));
  return exec::runKernel(kernel,
                         {launch.grid, launch.block, launch.dynamicSharedBytes},
                         arguments, options);
}
