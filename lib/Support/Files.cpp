//===- Files.cpp - Reading and writing users' files -----------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Support/Files.h"

#include "tilecast/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

Expected<std::string> tilecast::readTextFile(StringRef path) {
  auto buffer = MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return makeError("cannot read '{0}': {1}", path,
                     buffer.getError().message());
  StringRef text = (*buffer)->getBuffer();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return makeError("'{0}' is UTF-16; save it as UTF-8", path);
  text.consume_front("\xEF\xBB\xBF");
  return text.str();
}

Expected<json::Value> tilecast::parseJson(StringRef text) {
  constexpr int maxDepth = 256;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"')
      inString = !inString;
    else if (inString)
      i += c == '\\';
    else if (c == ']' || c == '}')
      --depth;
    else if ((c == '[' || c == '{') && ++depth > maxDepth)
      return makeError("JSON is nested more than {0} deep", maxDepth);
  }
  return json::parse(text);
}

Error tilecast::forEachJsonLine(
    StringRef text, StringRef name,
    function_ref<Error(const json::Object &)> consume) {
  auto consumeLine = [&](StringRef line) -> Error {
    Expected<json::Value> value = parseJson(line);
    if (!value)
      return makeError("invalid JSON: {0}", toString(value.takeError()));
    if (const json::Object *object = value->getAsObject())
      return consume(*object);
    return makeError("expected one JSON object a line");
  };
  for (size_t number = 1; !text.empty(); ++number) {
    StringRef line;
    std::tie(line, text) = text.split('\n');
    // Files joined by concatenation have byte-order marks inside.
    line.consume_front("\xEF\xBB\xBF");
    if (line.trim().empty())
      continue;
    if (Error error = consumeLine(line))
      return makeError("{0}:{1}: {2}", name, number,
                       toString(std::move(error)));
  }
  return Error::success();
}

Error tilecast::readJsonLines(
    StringRef path, function_ref<Error(const json::Object &)> consume) {
  Expected<std::string> text = readTextFile(path);
  if (!text)
    return text.takeError();
  return forEachJsonLine(*text, path == "-" ? "<stdin>" : path, consume);
}

Error tilecast::writeFile(StringRef path,
                          function_ref<void(raw_ostream &)> write) {
  return writeToOutput(path, [&](raw_ostream &os) {
    write(os);
    return Error::success();
  });
}
