//===- ConfigTest.cpp - Tests of configurations ---------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Search/Config.h"

#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

using namespace tilecast;

TEST(Config, JsonLeavesOutEmptyFields) {
  Config config{{64, 32, 8}, {}, {4, 4, 8}, std::nullopt, 1};
  EXPECT_EQ(llvm::formatv("{0}", llvm::json::Value(toJson(config))).str(),
            R"({"block":[64,32,8],"stages":1,"thread":[4,4,8],"version":1})");
}

TEST(Config, OrdersByBlockFirst) {
  Config wide{{64, 128, 8}, {}, {8, 8, 8}};
  Config tall{{128, 64, 8}, {}, {4, 4, 8}};
  EXPECT_TRUE(wide < tall);
  EXPECT_FALSE(tall < wide);
  EXPECT_FALSE(wide < wide);
}

TEST(Config, EveryFieldTellsApart) {
  Config plain{{64, 64, 8}};
  for (const Config &other :
       {Config{{64, 64, 16}}, Config{{64, 64, 8}, {32, 16, 8}},
        Config{{64, 64, 8}, {}, {4, 4, 8}}, Config{{64, 64, 8}, {}, {}, 4},
        Config{{64, 64, 8}, {}, {}, std::nullopt, 2}}) {
    EXPECT_FALSE(plain == other);
    EXPECT_TRUE(plain < other);
  }
}
