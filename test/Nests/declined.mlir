// RUN: tilecast-opt %s --allow-unregistered-dialect --tilecast-select-tiles --verify-diagnostics | FileCheck %s
// CHECK-NOT: tilecast.config

// RUN: %python -c "print('func.func @f() {', *(f'affine.for %%i{n} = 0 to 2 {{' for n in range(40)), '}' * 40, 'return }')" \
// RUN:   | tilecast select - | FileCheck %s --check-prefix=DEEP
// DEEP: it is nested more than 32 deep

func.func @dependences(%m: memref<64xf32>, %v: f32, %where: memref<64xindex>, %n: index) {
  // expected-remark-re @below {{none of its loops can run in parallel on a GPU: the 'affine.for' on line {{[0-9]+}} may carry a dependence between the 'affine.store' on line {{[0-9]+}} and the 'affine.load'}}
  affine.for %i = 0 to 32 {
    %u = affine.load %m[%i + symbol(%n)] : memref<64xf32>
    affine.store %u, %m[%i] : memref<64xf32>
  }
  // expected-remark @below {{and itself}}
  affine.for %i = 0 to 64 {
    %j = affine.load %where[%i] : memref<64xindex>
    memref.store %v, %m[%j] : memref<64xf32>
  }
  // The first elements differ, but the vectors overlap.
  // expected-remark @below {{between the 'affine.vector_store'}}
  affine.for %i = 0 to 32 {
    %w = vector.broadcast %v : f32 to vector<2xf32>
    affine.vector_store %w, %m[%i] : memref<64xf32>, vector<2xf32>
  }
  // expected-remark @below {{write the same element with the 'memref.store'}}
  scf.forall (%i) in (64) {
    memref.store %v, %m[%n] : memref<64xf32>
  }
  return
}

func.func @views(%m: memref<64xf32>, %same: memref<64xf32, strided<[0]>>) {
  %shifted = memref.subview %m[1] [63] [1] : memref<64xf32> to memref<63xf32, strided<[1], offset: 1>>
  // expected-remark @below {{whose memrefs may overlap}}
  affine.for %i = 0 to 63 {
    %v = affine.load %m[%i] : memref<64xf32>
    affine.store %v, %shifted[%i] : memref<63xf32, strided<[1], offset: 1>>
  }
  // expected-remark @below {{and itself}}
  affine.for %i = 0 to 64 {
    %v = affine.load %m[%i] : memref<64xf32>
    affine.store %v, %same[%i] : memref<64xf32, strided<[0]>>
  }
  return
}

func.func @reverse(%from: memref<64xf32>, %to: memref<64xf32>) {
  // expected-remark @below {{whose memrefs may overlap}}
  affine.for %i = 0 to 64 {
    %v = affine.load %from[%i] : memref<64xf32>
    affine.store %v, %to[63 - %i] : memref<64xf32>
  }
  return
}

func.func @in_place(%m: memref<64xf32>) {
  call @reverse(%m, %m) : (memref<64xf32>, memref<64xf32>) -> ()
  return
}

func.func @results(%m: memref<64xf32>, %v: f32, %t: tensor<64xf32>) -> f32 {
  // expected-remark @below {{combines values of all its iterations}}
  %sum = affine.parallel (%i) = (0) to (64) reduce ("addf") -> f32 {
    affine.yield %v : f32
  }
  // expected-remark @below {{has shared outputs; bufferize it first}}
  %same = scf.forall (%i) in (64) shared_outs(%out = %t) -> tensor<64xf32> {
    scf.forall.in_parallel {}
  }
  %last = memref.alloca() : memref<f32>
  // expected-remark @below {{writes may be read outside its iteration of the 'affine.for'}}
  affine.for %i = 0 to 64 {
    %u = affine.load %m[%i] : memref<64xf32>
    affine.store %u, %last[] : memref<f32>
  }
  %result = affine.load %last[] : memref<f32>
  return %result : f32
}

func.func private @external()

func.func @ops(%m: memref<64xf32>, %other: memref<64xf32>, %v: f32, %which: i1, %wide: f80) {
  // expected-remark @below {{is a call, which a kernel cannot make}}
  scf.forall (%i) in (64) {
    func.call @external() : () -> ()
  }
  // expected-remark @below {{is not known to run on a GPU}}
  affine.for %i = 0 to 64 {
    "some.op"() : () -> ()
  }
  // expected-remark @below {{is already mapped to a GPU}}
  scf.forall (%i) in (64) {
  } {mapping = [#gpu.block<x>]}
  // expected-remark @below {{would give results that depend on the order of the threads}}
  scf.forall (%i) in (64) {
    %old = memref.atomic_rmw addf %v, %m[%i] : (f32, memref<64xf32>) -> f32
  }
  // expected-remark @below {{uses the type f80, which a kernel cannot}}
  scf.forall (%i) in (64) {
    %n = arith.negf %wide : f80
  }
  // expected-remark @below {{is not a plain buffer of at most 4096 bytes}}
  scf.forall (%i) in (64) {
    %large = memref.alloca() : memref<1025xf32>
  }
  // expected-remark @below {{gives a memref of unknown origin}}
  scf.forall (%i) in (64) {
    %either = arith.select %which, %m, %other : memref<64xf32>
  }
  return
}

func.func @memory(%shared: memref<64xf32, 3>, %v: f32) {
  // expected-remark @below {{uses a memref that is not in global memory}}
  scf.forall (%i) in (64) {
    memref.store %v, %shared[%i] : memref<64xf32, 3>
  }
  %stack = memref.alloca() : memref<64xf32>
  // expected-remark @below {{uses an array on the host's stack}}
  scf.forall (%i) in (64) {
    memref.store %v, %stack[%i] : memref<64xf32>
  }
  // expected-remark @below {{no tile fits h100}}
  scf.forall (%i) in (4000000000000000) {
  }
  return
}

func.func @on_device() {
  // expected-remark @below {{it runs inside 'gpu.launch', which cannot launch a kernel}}
  affine.for %i = 0 to 64 {
  }
  return
}

func.func @launch(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%x, %y, %z) in (%g = %n, %h = %n, %i = %n) {
    func.call @on_device() : () -> ()
    gpu.terminator
  }
  return
}
