// A configuration written by hand gets the same check from both passes.
// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-apply-tiles
// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-select-tiles

func.func @rank(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{cannot tile 'linalg.matmul' as configured: the tiles have 2 sizes, but the op has 3 loops}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32]>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @stages(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{'stages' is 3, but a contraction can have at most 2}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32, 8], stages = 3>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @partial_warp(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{the tiles make 16 threads, which is not a multiple of the warp size, 32}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [16, 16, 8]>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @warp_tile(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{the warp tile makes 64 threads, but a warp has 32}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [64, 64, 8], warp = [32, 32, 8]>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @threads(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{4096; h100 allows 1 to 1024}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [64, 64, 8], thread = [1, 1, 8]>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @largest_tiles(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{cannot tile}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [65536, 65536, 65536], thread = [1, 1, 1]>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @shared_memory(%a: memref<512x512xf32>, %b: memref<512x512xf32>, %c: memref<512x512xf32>) {
  // expected-error @below {{shared memory}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [128, 128, 128], thread = [8, 8, 128]>}
      ins(%a, %b : memref<512x512xf32>, memref<512x512xf32>) outs(%c : memref<512x512xf32>)
  return
}

// -----

func.func @registers(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{a thread needs at least 320 registers; in a block of 64 threads, h100 allows 255}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [128, 128, 4], thread = [16, 16, 4]>}
      ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @grid(%a: memref<1000000x1000000xf32>, %b: memref<1000000x1000000xf32>, %c: memref<1000000x1000000xf32>) {
  // expected-error @below {{grid}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [4, 8, 1], thread = [1, 1, 1]>}
      ins(%a, %b : memref<1000000x1000000xf32>, memref<1000000x1000000xf32>) outs(%c : memref<1000000x1000000xf32>)
  return
}

// -----

func.func @declined(%a: memref<64x64xf8E5M2>, %b: memref<64x64xf8E5M2>, %c: memref<64x64xf8E5M2>) {
  // expected-error @below {{as configured: elements of type f8E5M2 are not supported}}
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32, 8]>}
      ins(%a, %b : memref<64x64xf8E5M2>, memref<64x64xf8E5M2>) outs(%c : memref<64x64xf8E5M2>)
  return
}

// -----

// expected-error @below {{unknown target 'h1000'}}
module attributes {tilecast.target = "h1000"} {}
