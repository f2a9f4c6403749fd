//===- TuningLog.h - Measured times of configurations ---------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A tuning log is a file of JSON lines that is only ever appended to. Each line
// stands alone, so logs merge by concatenation, and damage to one line costs no
// other. docs/tuning.md describes the format.
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_SEARCH_TUNINGLOG_H
#define TILECAST_SEARCH_TUNINGLOG_H

#include "tilecast/Search/Buckets.h"
#include "tilecast/Search/Config.h"
#include "llvm/ADT/StringMap.h"

#include <vector>

namespace tilecast {

/// What a measurement is of, apart from its configuration.
struct TuningKey {
  std::string target;
  /// The code generator's version.
  std::string generator;
  /// A digest of all that the kernel depends on but its sizes.
  std::string form;
  /// The extent of each loop. They are rounded to buckets only when keys are
  /// compared, so that one log serves any choice of buckets.
  Tile sizes;

  /// The same text for keys that match: "h100/1f0c/93be/1024x1024x512".
  std::string str(const Buckets &buckets) const;
  bool operator==(const TuningKey &other) const;
};

/// One measurement.
struct TuningEntry {
  static constexpr int64_t version = 1;

  TuningKey key;
  Config config;
  /// A function that holds the ops with this configuration, as MLIR.
  std::string source;

  /// As `tilecast-run` gives them. The status is empty until it has run.
  std::string status, reason, device;
  /// Set if the status is "ok".
  std::optional<double> timeUs;

  bool isWrong() const { return status == "wrong"; }
  bool operator==(const TuningEntry &other) const;
};

/// Without a status, these are the labels that make the line of `tilecast-run`
/// an entry.
llvm::json::Object toJson(const TuningEntry &entry);
llvm::Expected<TuningEntry> parseTuningEntry(llvm::StringRef line);
/// Reads an entry's `config`, which has no group and no variants.
llvm::Expected<Config> parseTunedConfig(const llvm::json::Object *object);

/// The entries of some logs.
class TuningLog {
public:
  using Warn = llvm::function_ref<void(const llvm::Twine &)>;

  /// Adds the entries of `text`, and warns once of each line that is damaged.
  void parse(llvm::StringRef text, llvm::StringRef name, Warn warn);
  /// The same for a file. Fails only if it cannot be read.
  llvm::Error read(llvm::StringRef path, Warn warn);
  void add(TuningEntry entry);

  llvm::ArrayRef<TuningEntry> getEntries() const { return entries; }

  using Entries = llvm::SmallVector<const TuningEntry *>;
  /// The entries with just this key, in order. `add` invalidates them.
  Entries lookup(const TuningKey &key) const;
  /// Those whose sizes share the key's buckets: the nearest sizes first, and of
  /// equal sizes the fastest. The order of the lines does not matter.
  Entries lookup(const TuningKey &key, const Buckets &buckets) const;

private:
  Entries lookupAnySizes(const TuningKey &key) const;

  std::vector<TuningEntry> entries;
  llvm::StringMap<llvm::SmallVector<size_t>> byForm;
};

/// Appends to the log at `path`, which it creates if need be, even for no
/// entries. Once it has succeeded they are on the disk. Any number of processes
/// may do so at once. If it fails, it may leave a line that is cut off.
llvm::Error appendToTuningLog(llvm::StringRef path,
                              llvm::ArrayRef<TuningEntry> entries);

} // namespace tilecast

#endif // TILECAST_SEARCH_TUNINGLOG_H
