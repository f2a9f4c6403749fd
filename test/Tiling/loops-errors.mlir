// RUN: tilecast-opt %s --split-input-file --verify-diagnostics --tilecast-apply-tiles

func.func @map(%a: memref<4096xf32>, %b: memref<4096xf32>) {
  // expected-error @below {{'stages' is 2, but this op can have 0 or 1}}
  linalg.exp {tilecast.config = #tilecast.config<block = [256], stages = 2>}
      ins(%a : memref<4096xf32>) outs(%b : memref<4096xf32>)
  // expected-error @below {{'split' is 2, but the op has no reduction}}
  linalg.exp {tilecast.config = #tilecast.config<block = [256], split = 2>}
      ins(%a : memref<4096xf32>) outs(%b : memref<4096xf32>)
  // expected-error @below {{the warp tile makes 16 threads, but a warp has 32}}
  linalg.exp {tilecast.config = #tilecast.config<block = [256], warp = [64], thread = [4]>}
      ins(%a : memref<4096xf32>) outs(%b : memref<4096xf32>)
  // expected-error @below {{the tiles make 2048 threads, but a block of h100 can have 1024}}
  linalg.exp {tilecast.config = #tilecast.config<block = [2048], thread = [1]>}
      ins(%a : memref<4096xf32>) outs(%b : memref<4096xf32>)
  // expected-error @below {{a thread's tile has 2048 iterations, but for this op it can have 1024}}
  linalg.exp {tilecast.config = #tilecast.config<block = [4096], thread = [2048]>}
      ins(%a : memref<4096xf32>) outs(%b : memref<4096xf32>)
  return
}

// -----

func.func @in_order(%a: memref<4096xf32>, %b: memref<f32>) {
  // expected-error @below {{the op reduces in order, so threads cannot share loop 0}}
  linalg.reduce {arith.subf} ins(%a : memref<4096xf32>) outs(%b : memref<f32>) dimensions = [0]
      {tilecast.config = #tilecast.config<block = [128], thread = [4]>}
  // expected-error @below {{the op reduces in order, so it cannot be split}}
  linalg.reduce {arith.subf} ins(%a : memref<4096xf32>) outs(%b : memref<f32>) dimensions = [0]
      {tilecast.config = #tilecast.config<block = [4], split = 2>}
  return
}

// -----

func.func @product(%a: memref<4096xf32>, %b: memref<f32>) {
  // expected-error @below {{atomics can only accumulate in place, with a combiner and type that have an atomic instruction}}
  linalg.reduce {arith.mulf} ins(%a : memref<4096xf32>) outs(%b : memref<f32>) dimensions = [0]
      {tilecast.config = #tilecast.config<block = [256], split = 2, atomics = 1>}
  return
}

// -----

func.func @softmax(%a: memref<100000xf32>, %b: memref<100000xf32>) {
  // expected-error @below {{the op goes through its reduction loops more than once, so it cannot be split}}
  linalg.softmax {tilecast.config = #tilecast.config<block = [256], split = 2>}
      dimension(0) ins(%a : memref<100000xf32>) outs(%b : memref<100000xf32>)
  // expected-error @below {{shared memory}}
  linalg.softmax {tilecast.config = #tilecast.config<block = [256], stages = 1>}
      dimension(0) ins(%a : memref<100000xf32>) outs(%b : memref<100000xf32>)
  return
}
