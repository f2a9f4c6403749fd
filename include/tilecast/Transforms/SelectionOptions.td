//===- SelectionOptions.td - The options of all passes that select --------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_TRANSFORMS_SELECTIONOPTIONS_TD
#define TILECAST_TRANSFORMS_SELECTIONOPTIONS_TD

defvar selectionOptions = [
  Option<"only", "only", "std::string", /*default=*/"",
         "Patterns, of which a configuration must match one: "
         "op=linalg.matmul,block=[64|128,*,*];op=linalg.generic,vector=4">,
  Option<"ignore", "ignore", "std::string", /*default=*/"",
         "Patterns, of which a configuration must match none">,
  Option<"allowAtomics", "allow-atomics", "bool", /*default=*/"false",
         "Allow kernels that add with atomics, and so in no fixed order">,
  Option<"fuse", "fuse", "bool", /*default=*/"true",
         "Fuse elementwise ops into their neighbours' kernels where it pays">,
];

#endif // TILECAST_TRANSFORMS_SELECTIONOPTIONS_TD
