// RUN: tilecast-opt %s --tilecast-apply-tiles --verify-diagnostics
// RUN: tilecast-opt %s --tilecast-select-tiles --verify-diagnostics

func.func @sizes(%n: i32, %m: memref<64xf32>, %v: f32) {
  // expected-error @below {{cannot tile 'scf.forall' as configured: 'block' has 2 sizes, but the nest needs 1}}
  scf.forall (%i) in (64) {
  } {tilecast.config = #tilecast.config<block = [8, 8]>}
  // expected-error @below {{a loop nest takes only 'block' and 'thread'}}
  scf.forall (%i) in (64) {
  } {tilecast.config = #tilecast.config<block = [8], stages = 2>}
  // expected-error @below {{a thread would run 128 iterations; the most is 64}}
  scf.forall (%i) in (64) {
  } {tilecast.config = #tilecast.config<block = [128], thread = [128]>}
  // expected-error @below {{1024}}
  scf.forall (%i, %j) in (64, 64) {
  } {tilecast.config = #tilecast.config<block = [64, 64]>}
  // expected-error @below {{an op inside it has a configuration too}}
  scf.forall (%i) in (64) {
    scf.forall (%j) in (64) {
    } {tilecast.config = #tilecast.config<block = [8]>}
  } {tilecast.config = #tilecast.config<block = [8, 8]>}
  // expected-error @below {{none of its loops can run in parallel}}
  affine.for %i = 0 to 64 {
    affine.store %v, %m[0] : memref<64xf32>
  } {tilecast.config = #tilecast.config<block = [1]>}
  return
}

func.func @loops(%m: memref<64x64xf32>, %v: f32, %n: i32) {
  // expected-error-re @below {{'block' must be 1 for loop 0, because the 'affine.for' on line {{[0-9]+}} may carry a dependence}}
  affine.for %i = 1 to 64 {
    affine.for %j = 0 to 63 {
      %u = affine.load %m[%i - 1, %j + 1] : memref<64x64xf32>
      affine.store %u, %m[%i, %j] : memref<64x64xf32>
    }
  } {tilecast.config = #tilecast.config<block = [8, 8]>}
  // expected-error @below {{runs within each thread}}
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      affine.store %v, %m[%i, 0] : memref<64x64xf32>
    }
  } {tilecast.config = #tilecast.config<block = [8, 8]>}
  // expected-error-re @below {{'thread' must be 1 for loop 0, because the iterations of the 'affine.for' on line {{[0-9]+}} cannot run in lock step}}
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.store %v, %m[%i, %j] : memref<64x64xf32>
    }
  } {tilecast.config = #tilecast.config<block = [8, 8], thread = [2, 1]>}
  // expected-error @below {{has no counter of type index}}
  affine.for %t = 0 to 2 {
    scf.for %k = %n to %n step %n : i32 {
      affine.for %j = 0 to 64 {
        affine.store %v, %m[0, %j] : memref<64x64xf32>
      }
    }
  } {tilecast.config = #tilecast.config<block = [1, 8, 8]>}
  return
}
