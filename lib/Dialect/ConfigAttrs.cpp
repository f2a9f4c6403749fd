//===- ConfigAttrs.cpp - The attribute that holds a tile choice -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/ConfigAttrs.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Operation.h"
#include "tilecast/Dialect/Dialect.h"
#include "tilecast/Dialect/TargetResolution.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tilecast;

#define GET_ATTRDEF_CLASSES
#include "tilecast/Dialect/ConfigAttrs.cpp.inc"

static ParseResult parseValue(AsmParser &parser, Tile &tile) {
  return failure(parser.parseLSquare() || parser.parseCommaSeparatedList([&] {
    return parser.parseInteger(tile.emplace_back());
  }) || parser.parseRSquare());
}

static ParseResult parseValue(AsmParser &parser,
                              std::optional<int64_t> &number) {
  return parser.parseInteger(number.emplace());
}

static ParseResult parseVersion(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  int64_t version = 0;
  if (parser.parseInteger(version))
    return failure();
  if (version != Config::version)
    return parser.emitError(location)
           << "the configuration has version " << version
           << ", but this Tilecast reads version " << Config::version;
  return success();
}

static ParseResult parseField(AsmParser &parser, Config &config,
                              llvm::StringSet<> &seen) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();
  if (!seen.insert(name).second)
    return parser.emitError(location) << "'" << name << "' is given twice";
  if (name == "version")
    return parseVersion(parser);

  std::optional<ParseResult> result;
  SmallVector<StringRef> known = {"version"};
  Config::forEachField(config, [&](StringRef fieldName, auto &field) {
    known.push_back(fieldName);
    if (fieldName == name)
      result = parseValue(parser, field);
  });
  if (result)
    return *result;
  return parser.emitError(location)
         << "unknown field '" << name << "'; the known ones are "
         << llvm::join(known, ", ");
}

Attribute ConfigAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  Config config;
  llvm::StringSet<> seen;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
        return parseField(parser, config, seen);
      }))
    return {};
  return parser.getChecked<ConfigAttr>(location, parser.getContext(), config);
}

void ConfigAttr::print(AsmPrinter &printer) const {
  printer.getStream() << '<' << getValue() << '>';
}

LogicalResult ConfigAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Config value) {
  if (llvm::Error error = tilecast::verify(value))
    return emitError() << toString(std::move(error));
  return success();
}

static LogicalResult verifyConfig(Operation *op, NamedAttribute attribute) {
  if (isa<ConfigAttr>(attribute.getValue()))
    return success();
  return op->emitError() << "'" << configAttrName
                         << "' must be a #tilecast.config";
}

static LogicalResult verifyTarget(Operation *op, NamedAttribute attribute) {
  if (isa<StringAttr>(attribute.getValue()))
    return success();
  return op->emitError() << "'" << targetAttrName << "' must be a string";
}

void TilecastDialect::registerConfigAttributes() {
  addAttributeWithSyntax<ConfigAttr>();
  verifiers[configAttrName] = verifyConfig;
  verifiers[targetAttrName] = verifyTarget;
}
