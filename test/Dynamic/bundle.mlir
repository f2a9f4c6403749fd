// A bundle holds the one kernel that the dispatch picks for the given sizes.
// RUN: tilecast compile %s --emit=bundle | tilecast-run - --list | FileCheck %s
// CHECK: "block":[32,1,1]{{.*}}"function":"small","grid":[2,1,1]

// RUN: sed 's/ 50>/ 5000>/; s/@small/@large/' %s | tilecast compile - --emit=bundle | tilecast-run - --list \
// RUN:   | FileCheck %s --check-prefix=LARGE
// LARGE: "block":[256,1,1]{{.*}}"function":"large","grid":[20,1,1]

// RUN: sed 's/ 50>/ 50, 2>/' %s | not tilecast compile - --emit=bundle 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: error: a bundle needs sizes for memref<?xf32>; give the argument a 'tilecast.shape = array<i64: ...>' that fits

func.func @small(%a: tensor<?xf32> {tilecast.shape = array<i64: 50>}) -> tensor<?xf32> {
  %r = linalg.negf {tilecast.config = #tilecast.config<block = [256], thread = [1], variants = [
      <when = [[1 to 64]], block = [32], thread = [1]>]>}
      ins(%a : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
