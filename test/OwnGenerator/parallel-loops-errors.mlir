// RUN: tilecast-opt %s --split-input-file --tilecast-select-tiles=generator=parallel-loops \
// RUN:   --tilecast-tile-parallel-loops --verify-diagnostics

func.func private @external()

func.func @loops(%n: index, %v: f32, %m: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  // expected-remark @below {{takes only structured linalg ops and 'scf.parallel'}}
  affine.for %i = 0 to 8 {
  }
  // expected-remark @below {{upstream's tiling is right only for steps of 1}}
  scf.parallel (%i) = (%c1) to (%n) step (%n) {
  }
  // expected-remark @below {{it has a reduction}}
  %sum = scf.parallel (%i) = (%c1) to (%n) step (%c1) init (%v) -> f32 {
    scf.reduce(%v : f32) {
    ^bb0(%x: f32, %y: f32):
      scf.reduce.return %x : f32
    }
  }
  // expected-remark @below {{it holds another 'scf.parallel'}}
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    scf.parallel (%j) = (%c1) to (%n) step (%c1) {
    }
  }
  // expected-remark @below {{is a call}}
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    func.call @external() : () -> ()
  }
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    // expected-remark @below {{upstream would map the 'scf.parallel' around it instead}}
    linalg.fill ins(%v : f32) outs(%m : memref<8xf32>)
  }
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%x, %y, %z) in (%g = %n, %h = %n, %i = %n) {
    // expected-remark @below {{it runs inside 'gpu.launch'}}
    linalg.fill ins(%v : f32) outs(%m : memref<8xf32>)
    gpu.terminator
  }
  return
}

func.func @ops(%v: f32, %x: memref<8xf32>, %dot: memref<f32>, %cube: memref<8x8x8xf32>, %square: memref<8x8xf32>,
               %empty: memref<0xf32>, %encoded: tensor<8xf32, "mine">, %huge: memref<99999999x2xf32>) {
  // expected-remark @below {{it has no parallel loop}}
  linalg.dot ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%dot : memref<f32>)
  // expected-remark @below {{a reduction lies between its parallel loops; interchange them first}}
  linalg.reduce { arith.addf } ins(%cube : memref<8x8x8xf32>) outs(%square : memref<8x8xf32>) dimensions = [1]
  // expected-remark @below {{it has no iterations}}
  linalg.fill ins(%v : f32) outs(%empty : memref<0xf32>)
  // expected-remark @below {{it has a tensor with an encoding}}
  %filled = linalg.fill ins(%v : f32) outs(%encoded : tensor<8xf32, "mine">) -> tensor<8xf32, "mine">
  // expected-remark @below {{no tile fits h100}}
  linalg.fill ins(%v : f32) outs(%huge : memref<99999999x2xf32>)
  // expected-remark @below {{the iterations of loop 0 may write the same element}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
      ins(%x : memref<8xf32>) outs(%dot : memref<f32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  return
}

// -----

func.func @configs(%m: memref<64x64xf32>, %x: memref<64xf32>, %y: memref<64xf32>, %v: f32) {
  // expected-error @below {{upstream's pipelines take only 'block'}}
  linalg.fill {tilecast.config = #tilecast.config<block = [8], thread = [2]>} ins(%v : f32) outs(%x : memref<64xf32>)
  // expected-error @below {{'block' has 1 sizes, but the op has 2 loops}}
  linalg.fill {tilecast.config = #tilecast.config<block = [8]>} ins(%v : f32) outs(%m : memref<64x64xf32>)
  // expected-error @below {{1024}}
  linalg.fill {tilecast.config = #tilecast.config<block = [64, 64]>} ins(%v : f32) outs(%m : memref<64x64xf32>)
  // expected-error @below {{'block' must be 1 for loop 1, which upstream runs in order}}
  linalg.matvec {tilecast.config = #tilecast.config<block = [8, 8]>}
      ins(%m, %x : memref<64x64xf32>, memref<64xf32>) outs(%y : memref<64xf32>)
  return
}
