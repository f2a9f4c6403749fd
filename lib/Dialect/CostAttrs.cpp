//===- CostAttrs.cpp - Syntax and verifiers of the cost attributes --------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Dialect/CostAttrs.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "tilecast/Dialect/Dialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecast;

#define GET_ATTRDEF_CLASSES
#include "tilecast/Dialect/CostAttrs.cpp.inc"

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

/// Where a field is printed among the others. A dictionary's own order, that of
/// the alphabet, would put a loop's children before its count.
static size_t getPrintRank(StringRef key) {
  static constexpr StringLiteral leading[] = {
      "version",     "name",     "value",      "kind",      "source",
      "argument",    "position", "bits",       "default",   "certainty",
      "min",         "max",      "reason",     "id",        "level",
      "child_loops", "count",    "per_thread", "arguments", "arguments_of",
      "grid",        "block",    "parameters", "unknowns",  "assumptions",
      "tree"};
  const auto *found = llvm::find(leading, key);
  size_t rank = found - std::begin(leading);
  if (found != std::end(leading))
    return rank;
  for (cost::Metric metric : cost::getMetrics()) {
    if (cost::getName(metric) == key)
      break;
    ++rank;
  }
  return rank;
}

static void printFields(AsmPrinter &printer, DictionaryAttr fields);

static void printValue(AsmPrinter &printer, Attribute value) {
  if (auto fields = dyn_cast<DictionaryAttr>(value)) {
    printer << '{';
    printFields(printer, fields);
    printer << '}';
  } else if (auto array = dyn_cast<ArrayAttr>(value)) {
    // Each symbol and each node has a line of its own.
    printer << '[';
    printer.increaseIndent();
    for (auto [i, item] : llvm::enumerate(array)) {
      printer << (i ? "," : "");
      if (isa<DictionaryAttr>(item))
        printer.printNewline();
      else
        printer << (i ? " " : "");
      printValue(printer, item);
    }
    printer.decreaseIndent();
    printer << ']';
  } else {
    printer.printAttributeWithoutType(value);
  }
}

static void printFields(AsmPrinter &printer, DictionaryAttr fields) {
  auto sorted = llvm::map_to_vector(fields, [](const NamedAttribute &field) {
    return std::make_pair(getPrintRank(field.getName()), &field);
  });
  llvm::sort(sorted);
  for (auto [i, field] : llvm::enumerate(llvm::make_second_range(sorted))) {
    printer << (i ? "," : "");
    if (llvm::is_contained({"parameters", "unknowns", "assumptions", "tree"},
                           field->getName().getValue()))
      printer.printNewline();
    else
      printer << (i ? " " : "");
    printer.printKeywordOrString(field->getName());
    printer << " = ";
    printValue(printer, field->getValue());
  }
}

void CostAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printer.increaseIndent();
  printFields(printer, getFields());
  printer.decreaseIndent();
  printer << '>';
}

Attribute CostAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  NamedAttrList fields;
  auto parseField = [&]() -> ParseResult {
    SMLoc keyLocation = parser.getCurrentLocation();
    StringRef key;
    Attribute value;
    if (parser.parseKeyword(&key) || parser.parseEqual() ||
        parser.parseAttribute(value))
      return failure();
    if (fields.set(key, value))
      return parser.emitError(keyLocation) << "'" << key << "' is given twice";
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseField))
    return {};
  return parser.getChecked<CostAttr>(location, parser.getContext(),
                                     fields.getDictionary(parser.getContext()));
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

LogicalResult CostAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               DictionaryAttr fields) {
  if (llvm::Error error = decodeCost(fields).takeError())
    return emitError() << "invalid cost: " << toString(std::move(error));
  return success();
}

static InFlightDiagnostic emitInvalid(Operation *op, NamedAttribute attribute) {
  return op->emitError() << "'" << attribute.getName().getValue() << "' ";
}

/// A `CostAttr` was checked when it was parsed.
static llvm::Error checkCost(Attribute value) {
  return isa<CostAttr>(value) ? llvm::Error::success()
                              : decodeCost(value).takeError();
}

static LogicalResult verifyIsOnKernel(Operation *op, NamedAttribute attribute) {
  if (isa<FunctionOpInterface, gpu::LaunchOp, gpu::LaunchFuncOp>(op))
    return success();
  return emitInvalid(op, attribute) << "belongs on a kernel or a launch";
}

static LogicalResult verifyCost(Operation *op, NamedAttribute attribute) {
  if (failed(verifyIsOnKernel(op, attribute)))
    return failure();
  if (llvm::Error error = checkCost(attribute.getValue()))
    return emitInvalid(op, attribute)
           << "is invalid: " << toString(std::move(error));
  return success();
}

static LogicalResult verifyLoops(Operation *op, NamedAttribute attribute) {
  auto isLoop = [](Attribute item) {
    auto fields = dyn_cast<DictionaryAttr>(item);
    return fields && fields.getAs<IntegerAttr>("id") &&
           fields.getAs<IntegerAttr>("level") &&
           isa_and_present<IntegerAttr, StringAttr>(fields.get("count"));
  };
  auto loops = dyn_cast<ArrayAttr>(attribute.getValue());
  if (loops && llvm::all_of(loops, isLoop))
    return success();
  return emitInvalid(op, attribute)
         << "must be an array of dictionaries with 'id', 'level' and 'count'";
}

static LogicalResult verifyPrediction(Operation *op, NamedAttribute attribute) {
  if (failed(verifyIsOnKernel(op, attribute)))
    return failure();
  auto fields = dyn_cast<DictionaryAttr>(attribute.getValue());
  if (fields && fields.getAs<StringAttr>("target") &&
      (fields.getAs<FloatAttr>("time_us") ||
       fields.getAs<StringAttr>("reason")))
    return success();
  return emitInvalid(op, attribute)
         << "must be a dictionary with 'target', and 'time_us' or 'reason'";
}

static LogicalResult verifyTable(Operation *op, NamedAttribute attribute) {
  auto table = dyn_cast<DictionaryAttr>(attribute.getValue());
  if (!table || !isa<ModuleOp>(op))
    return emitInvalid(op, attribute) << "must be a dictionary on a module";
  for (NamedAttribute entry : table) {
    llvm::Expected<StoredCost> stored = StoredCost::decode(entry.getValue());
    if (llvm::Error error =
            stored ? checkCost(stored->cost) : stored.takeError())
      return emitInvalid(op, attribute)
             << "has an invalid entry for '" << entry.getName().getValue()
             << "': " << toString(std::move(error));
  }
  return success();
}

static LogicalResult verifyCostOf(Operation *op, NamedAttribute attribute) {
  if (isa<FunctionOpInterface>(op) && isa<StringAttr>(attribute.getValue()))
    return success();
  return emitInvalid(op, attribute) << "must be a string on a function";
}

void TilecastDialect::registerCostAttributes() {
  addAttributeWithSyntax<CostAttr>();
  verifiers[costAttrName] = verifyCost;
  verifiers[loopsAttrName] = verifyLoops;
  verifiers[predictionAttrName] = verifyPrediction;
  verifiers[costTableAttrName] = verifyTable;
  verifiers[costOfAttrName] = verifyCostOf;
  // The analysis checks a hint against the op that carries it.
  for (StringRef hint : {"tilecast.expected_trips", "tilecast.expected_taken"})
    verifiers[hint] = [](Operation *, NamedAttribute) { return success(); };
}
