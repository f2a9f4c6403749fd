//===- FittedModel.cpp - What a model file holds --------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Model/FittedModel.h"

#include "tilecast/Support/Error.h"
#include "tilecast/Support/Files.h"
#include "llvm/Support/Format.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::model;

static constexpr int64_t formatVersion = 1;
static constexpr size_t maxTreeDepth = 12;
/// Bounds a weight or a leaf, which are in units of the logarithm of a time.
static constexpr double maxWeight = 1000;

namespace {
/// A JSON object of named numbers.
struct Section {
  StringLiteral key;
  std::vector<double> FittedModel::*values;
  std::vector<CoefficientSpec> specs;
};
} // namespace

template <typename Formula>
static std::vector<CoefficientSpec> getSpecs() {
  return {std::begin(Formula::specs), std::end(Formula::specs)};
}

static ArrayRef<Section> getSections() {
  static const std::vector<Section> sections = [] {
    // Without weights, the linear model gives the sum of the nominal work.
    std::vector<CoefficientSpec> linear;
    for (const Regressor &regressor :
         computeLinearRegressors({}, getBuiltinTargets().front()))
      linear.push_back({regressor.name, regressor.name == "log_work" ? 1. : 0.,
                        -maxWeight, maxWeight});
    return std::vector<Section>{
        {"physical", &FittedModel::physical, getSpecs<PhysicalFormula>()},
        {"linear", &FittedModel::linear, linear},
        {"waves", &FittedModel::waves, getSpecs<WavesFormula>()},
        {"stream-k", &FittedModel::streamK, getSpecs<StreamKFormula>()},
        {"extra_pass", &FittedModel::extraPass, getSpecs<ExtraPassFormula>()}};
  }();
  return sections;
}

static Regressors getCorrectionNames() {
  return computeCorrectionRegressors({}, getBuiltinTargets().front(), {});
}

FittedModel::FittedModel() {
  for (const Section &section : getSections())
    for (const CoefficientSpec &spec : section.specs)
      (this->*section.values).push_back(spec.nominal);
}

double CorrectionTree::evaluate(ArrayRef<Regressor> regressors) const {
  size_t leaf = 0;
  for (auto [level, split] : enumerate(splits))
    leaf |= size_t(regressors[split.regressor].value > split.threshold)
            << level;
  return leaves[leaf];
}

static Error parseSection(const Section &section, const json::Value &value,
                          FittedModel &model) {
  const json::Object *object = value.getAsObject();
  if (!object)
    return makeError("'{0}' must be an object", section.key);
  SmallVector<StringRef> names(make_first_range(*object));
  sort(names);
  for (StringRef name : names) {
    auto spec = find_if(section.specs, [&](const CoefficientSpec &candidate) {
      return candidate.name == name;
    });
    if (spec == section.specs.end())
      return makeError("'{0}' has no coefficient '{1}'", section.key, name);
    std::optional<double> number = object->getNumber(name);
    if (!number || *number < spec->min || *number > spec->max)
      return makeError("'{0}.{1}' must be a number from {2} to {3}",
                       section.key, name, format("%g", spec->min),
                       format("%g", spec->max));
    (model.*section.values)[spec - section.specs.begin()] = *number;
  }
  return Error::success();
}

static Expected<CorrectionTree> parseTree(const json::Value &value,
                                          ArrayRef<Regressor> known) {
  std::vector<std::string> names;
  std::vector<double> thresholds;
  CorrectionTree tree;
  json::Path::Root root;
  json::ObjectMapper mapper(value, root);
  if (!mapper || !mapper.map("if", names) || !mapper.map("above", thresholds) ||
      !mapper.map("leaves", tree.leaves) || names.size() > maxTreeDepth ||
      thresholds.size() != names.size() ||
      tree.leaves.size() != size_t(1) << names.size() ||
      any_of(tree.leaves, [](double x) { return std::abs(x) > maxWeight; }))
    return makeError("a tree of 'correction' must have n names in 'if', n "
                     "numbers in 'above' and 2^n numbers in 'leaves'");
  for (auto [name, threshold] : zip(names, thresholds)) {
    const Regressor *regressor = find_if(
        known, [&name = name](const Regressor &r) { return r.name == name; });
    if (regressor == known.end())
      return makeError("'correction' has no input '{0}'", name);
    tree.splits.push_back({unsigned(regressor - known.begin()), threshold});
  }
  return tree;
}

Expected<FittedModel> model::parseModel(StringRef text) {
  Expected<json::Value> value = parseJson(text);
  if (!value)
    return value.takeError();
  const json::Object *object = value->getAsObject();
  if (!object || object->getInteger("version") != formatVersion)
    return makeError("a model must be an object with \"version\": {0}",
                     formatVersion);
  std::optional<StringRef> target = object->getString("target");
  std::optional<int64_t> launches = object->getInteger("launches");
  if (!target || !launches)
    return makeError("a model must name its 'target' and count its 'launches'");

  for (const auto &entry : *object) {
    StringRef key = entry.first;
    if (!is_contained({"version", "target", "launches", "correction"}, key) &&
        none_of(getSections(),
                [&](const Section &section) { return section.key == key; }))
      return makeError("a model has no section '{0}'", key);
  }

  FittedModel model;
  model.target = *target;
  model.launches = *launches;
  for (const Section &section : getSections())
    if (const json::Value *entry = object->get(section.key))
      if (Error error = parseSection(section, *entry, model))
        return error;
  if (const json::Value *trees = object->get("correction")) {
    if (!trees->getAsArray())
      return makeError("'correction' must be a list");
    Regressors known = getCorrectionNames();
    for (const json::Value &entry : *trees->getAsArray())
      if (Error error =
              parseTree(entry, known).moveInto(model.correction.emplace_back()))
        return error;
  }
  return model;
}

void model::printModel(raw_ostream &os, const FittedModel &model) {
  auto printNumber = [&](double value) { os << format("%.6g", value); };
  os << "{\n  \"version\": " << formatVersion
     << ",\n  \"target\": " << json::Value(model.target)
     << ",\n  \"launches\": " << model.launches << ",\n";
  for (const Section &section : getSections()) {
    os << "  \"" << section.key << "\": {";
    ListSeparator comma(",");
    for (auto [spec, value] : zip(section.specs, model.*section.values)) {
      os << comma << "\n    \"" << spec.name << "\": ";
      printNumber(value);
    }
    os << "\n  },\n";
  }

  Regressors names = getCorrectionNames();
  os << "  \"correction\": [";
  ListSeparator comma(",");
  for (const CorrectionTree &tree : model.correction) {
    os << comma << "\n    {\"if\": [";
    interleaveComma(tree.splits, os, [&](const CorrectionTree::Split &split) {
      os << '"' << names[split.regressor].name << '"';
    });
    os << "], \"above\": [";
    interleaveComma(tree.splits, os, [&](const CorrectionTree::Split &split) {
      printNumber(split.threshold);
    });
    os << "], \"leaves\": [";
    interleave(tree.leaves, os, printNumber, ",");
    os << "]}";
  }
  os << "\n  ]\n}\n";
}
