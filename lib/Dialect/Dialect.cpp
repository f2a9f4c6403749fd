//===- Dialect.cpp - The Tilecast dialect ---------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/Dialect.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace tilecast;

#include "tilecast/Dialect/Dialect.cpp.inc"

void TilecastDialect::initialize() {
  registerConfigAttributes();
  registerCostAttributes();
}

template <typename T>
static std::string listKeys(const llvm::StringMap<T> &map) {
  auto keys = llvm::to_vector(map.keys());
  llvm::sort(keys);
  return llvm::join(keys, ", ");
}

Attribute TilecastDialect::parseAttribute(DialectAsmParser &parser,
                                          Type type) const {
  SMLoc location = parser.getCurrentLocation();
  StringRef mnemonic;
  if (parser.parseKeyword(&mnemonic))
    return {};
  if (auto parse = parsers.lookup(mnemonic))
    return parse(parser, type);
  parser.emitError(location) << "unknown attribute '#tilecast." << mnemonic
                             << "'; the known ones are " << listKeys(parsers);
  return {};
}

void TilecastDialect::printAttribute(Attribute attribute,
                                     DialectAsmPrinter &printer) const {
  printers.at(attribute.getTypeID())(attribute, printer);
}

LogicalResult
TilecastDialect::verifyOperationAttribute(Operation *op,
                                          NamedAttribute attribute) {
  if (auto verify = verifiers.lookup(attribute.getName()))
    return verify(op, attribute);
  return op->emitError() << "unknown attribute '"
                         << attribute.getName().getValue()
                         << "'; the known ones are " << listKeys(verifiers);
}
