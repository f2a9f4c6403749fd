// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-apply-tiles

// expected-error @below {{variant 0: a configuration needs a 'block' tile}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<when = [[*]]>]>} {}

// -----

// expected-error @below {{variant 1: its 'block' has 2 sizes, but the configuration's has 1}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8]>, <block = [8, 8]>]>} {}

// -----

// expected-error @below {{variant 0: it cannot have a 'group' or 'variants' of its own}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8], group = 1>]>} {}

// -----

// expected-error @below {{unknown field 'variants'; the known ones are when, multiple, block}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8], variants = [<block = [8]>]>]>} {}

// -----

// expected-error @below {{'multiple' is 3, which is not a power of two up to 65536}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8], multiple = 3>]>} {}

// -----

// expected-error @below {{'when' has 2 ranges, but 'block' has 1 sizes}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8], when = [[*, *]]>]>} {}

// -----

// expected-error @below {{'when' has the range 9 to 8, which is empty or not positive}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8], when = [[9 to 8]]>]>} {}

// -----

// expected-error @below {{expected 'to'}}
module attributes {tilecast.config = #tilecast.config<block = [8], variants = [<block = [8], when = [[9]]>]>} {}

// -----

func.func @f(%a: memref<64xf32>, %b: memref<64xf32>) {
  // expected-error @below {{it has variants, but no dynamic size, stride or offset}}
  linalg.copy {tilecast.config = #tilecast.config<block = [64], variants = [<block = [32]>]>}
      ins(%a : memref<64xf32>) outs(%b : memref<64xf32>)
  return
}

// -----

func.func @f(%a: memref<?xf32>, %b: memref<?xf32>) {
  // expected-error @below {{as configured: variant 0: }}
  linalg.copy {tilecast.config = #tilecast.config<block = [64], variants = [<block = [4096], thread = [1]>]>}
      ins(%a : memref<?xf32>) outs(%b : memref<?xf32>)
  return
}
