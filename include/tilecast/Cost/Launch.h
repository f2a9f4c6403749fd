//===- Launch.h - Launches, and the values they give symbols --------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_COST_LAUNCH_H
#define TILECAST_COST_LAUNCH_H

#include "tilecast/Cost/Tree.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace tilecast::cost {

/// What is known of a memref or pointer argument.
struct BufferArgument {
  llvm::SmallVector<std::optional<int64_t>, 4> shape;
  /// In elements. If empty, the layout is row-major.
  llvm::SmallVector<std::optional<int64_t>, 4> strides;
  std::optional<int64_t> offset = 0;
  /// In bytes; 0 if not given.
  unsigned alignment = 0;
  /// The first elements of the buffer.
  std::vector<sym::Rational> values;
};

/// Not given, a number, or a buffer.
using Argument = std::variant<std::monostate, sym::Rational, BufferArgument>;

/// One launch of a kernel. Whatever is unset is not known.
struct Launch {
  std::string kernel;
  std::array<std::optional<int64_t>, 3> grid;
  std::array<std::optional<int64_t>, 3> block;
  std::optional<int64_t> dynamicSharedBytes;
  std::vector<Argument> arguments;
  /// Values for symbols, by name.
  std::map<std::string, sym::Rational> bindings;
};

/// Reads a launch from its JSON form, ignoring keys that it does not know.
llvm::Expected<Launch> parseLaunch(const llvm::json::Object &object);
llvm::json::Object toJson(const Launch &launch);

/// The values of a kernel's symbols in one launch.
struct Binding {
  /// Every parameter and unknown that the launch gives, by name.
  llvm::StringMap<sym::Rational> given;
  /// The fallbacks of the unknowns and loaded values that it does not give.
  llvm::StringMap<sym::Rational> assumed;

  /// The given or assumed value of `symbol`.
  std::optional<sym::Rational> lookup(const sym::Symbol &symbol) const;
  /// `expr` with every given and assumed value put in.
  Expr apply(const Expr &expr) const;
};

/// Fails if `launch` contradicts the kernel: too many arguments, a number for a
/// memref, a size other than the one that the IR fixes, a name that is not
/// among the kernel's symbols, or a value out of its range.
llvm::Expected<Binding> bind(const Signature &kernel, const Launch &launch);

/// `kernel` with the values that `binding` was given put in, and simplified.
/// Other symbols stay, and so does the shape of the tree.
Kernel specialize(const Kernel &kernel, const Binding &binding);

} // namespace tilecast::cost

#endif // TILECAST_COST_LAUNCH_H
