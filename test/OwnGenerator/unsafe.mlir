// RUN: tilecast-opt %s --tilecast-select-tiles=generator=parallel-loops --verify-diagnostics | FileCheck %s
// RUN: tilecast-opt %s --tilecast-select-tiles='generator=parallel-loops only=vector=4' --verify-diagnostics | FileCheck %s
// RUN: not tilecast-opt %s --transform-interpreter 2>&1 | FileCheck %s --check-prefix=TRANSFORM

!m = memref<8x8xf32>
#same = affine_map<(i, j) -> (i, j)>

module attributes {transform.with_named_sequence} {
  memref.global @table : memref<8xf32>

  // CHECK-NOT: tilecast.config
  func.func @loops(%x: memref<8xf32>, %v: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %scratch = memref.alloca() : memref<f32>
    // expected-remark @below {{it uses a buffer on the host's stack}}
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      memref.store %v, %scratch[] : memref<f32>
      %u = memref.load %scratch[] : memref<f32>
      memref.store %u, %x[%i] : memref<8xf32>
    }
    // expected-remark @below {{it uses a buffer on the host's stack}}
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      %u = memref.load %scratch[] : memref<f32>
      memref.store %u, %x[%i] : memref<8xf32>
    }
    %numbered = memref.alloc() : memref<8xf32, 2>
    // expected-remark @below {{it uses a memref that is not in global memory}}
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      memref.store %v, %numbered[%i] : memref<8xf32, 2>
    }
    // expected-remark @below {{would name the kernel's own copy of the global}}
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      %table = memref.get_global @table : memref<8xf32>
      memref.store %v, %table[%i] : memref<8xf32>
    }
    // expected-remark @below {{write the same element with the 'memref.store'}}
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      memref.store %v, %x[%c0] : memref<8xf32>
    }
    return
  }

  func.func @ops(%m: !m, %window: memref<8x8xf32, strided<[1, 1]>>, %cell: memref<f32>, %v: f32) {
    // TRANSFORM: error: cannot choose tiles for 'linalg.transpose': its output may overlap an input
    // expected-remark @below {{its output may overlap an input}}
    linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 0]
    // expected-remark @below {{elements of its output may share an address}}
    linalg.fill ins(%v : f32) outs(%window : memref<8x8xf32, strided<[1, 1]>>)
    %stack = memref.alloca() : !m
    // expected-remark @below {{it uses a buffer on the host's stack}}
    linalg.copy ins(%stack : !m) outs(%m : !m)
    // expected-remark @below {{its output may overlap an input}}
    linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%m : !m) {
    ^bb0(%out: f32):
      %i = linalg.index 0 : index
      %u = memref.load %m[%i, %i] : !m
      linalg.yield %u : f32
    }
    // expected-remark @below {{may have effects, which threads would have in any order}}
    linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%m : !m) {
    ^bb0(%out: f32):
      memref.store %out, %cell[] : memref<f32>
      linalg.yield %out : f32
    }
    return
  }

  // A pin on `vector` is not written, since it changes nothing.
  // CHECK-LABEL: func @safe(
  // CHECK-COUNT-2: #tilecast.config<version = 1, block = [{{[0-9, ]+}}]>
  func.func @safe(%a: !m, %m: !m, %x: memref<8xf32>, %v: f32) {
    linalg.add ins(%a, %m : !m, !m) outs(%m : !m)
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      %own = memref.alloca() : memref<f32>
      memref.store %v, %own[] : memref<f32>
      %u = memref.load %own[] : memref<f32>
      memref.store %u, %x[%i] : memref<8xf32>
    }
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.transpose"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiles, %threads = transform.tilecast.select_tiles %op
        : (!transform.any_op) -> (!transform.param<i64>, !transform.param<i64>)
    transform.yield
  }
}
