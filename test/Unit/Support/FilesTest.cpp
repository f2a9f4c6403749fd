//===- FilesTest.cpp - Tests of file reading ------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Support/Files.h"

#include "gmock/gmock.h"

using namespace llvm;
using namespace tilecast;

/// The values of "n" in `text`, then the error if there is one.
static std::string readAll(StringRef text) {
  std::string seen;
  Error error = forEachJsonLine(text, "in", [&](const json::Object &object) {
    seen += std::to_string(object.getInteger("n").value_or(0)) + " ";
    return Error::success();
  });
  return seen + toString(std::move(error));
}

TEST(JsonLines, SkipsBlankLinesAndByteOrderMarks) {
  EXPECT_EQ(readAll("{\"n\":1}\r\n\r\n\xEF\xBB\xBF{\"n\":2}"), "1 2 ");
}

TEST(JsonLines, NamesTheLineOfAnError) {
  EXPECT_THAT(readAll("{\"n\":1}\n\n{\"n\":"),
              testing::StartsWith("1 in:3: invalid JSON"));
  EXPECT_EQ(readAll("[1]"), "in:1: expected one JSON object a line");
}

TEST(JsonLines, RefusesDeepNesting) {
  EXPECT_THAT(readAll(std::string(100000, '[')),
              testing::HasSubstr("nested more than 256 deep"));
  EXPECT_EQ(readAll("{\"s\":\"\\\"" + std::string(999, '[') + "\",\"n\":3}"),
            "3 ");
}
