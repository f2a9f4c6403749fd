// RUN: tilecast-opt %s --tilecast-apply-tiles | FileCheck %s

#tiles = #tilecast.config<block = [32, 32, 8], thread = [4, 4, 8]>
!m = memref<64x64xf32>
!t = tensor<64x64xf32>

// CHECK: #[[UNROLL:.*]] = #llvm.loop_unroll<full = true>

// CHECK-LABEL: @aligned
// CHECK: gpu.launch blocks{{.*}} = %c2{{[_0-9]*}}, {{.*}} = %c2{{[_0-9]*}}, {{.*}} threads{{.*}} = %c64
// CHECK-DAG: %[[A:.*]] = memref.reinterpret_cast %arg0 to offset: [0], sizes: [4096], strides: [1]
// CHECK-DAG: %[[B:.*]] = memref.reinterpret_cast %arg1
// CHECK-DAG: %[[C:.*]] = memref.reinterpret_cast %arg2
// CHECK: vector.load %[[A]]{{.*}} {alignment = 16 : i64}
// CHECK: vector.load %[[B]]{{.*}} {alignment = 16 : i64}
// CHECK: gpu.barrier
// CHECK: scf.for
// CHECK:   scf.for
// CHECK-COUNT-4: vector.fma
// CHECK:   } {loop_annotation
// CHECK:   gpu.barrier
// CHECK-NOT: scf.if
// CHECK-COUNT-4: vector.load %[[C]]
// CHECK-COUNT-4: vector.store %{{.*}}, %[[C]]{{.*}} {alignment = 16 : i64}
// CHECK-NOT: linalg
// CHECK: return
func.func @aligned(%a: !m, %b: !m, %c: !m) {
  linalg.matmul {tilecast.config = #tiles} ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// A view may start at any byte, and rows of 66 are aligned to 8 bytes only.
// CHECK-LABEL: @less_aligned
// CHECK: %[[VIEW:.*]] = memref.view
// CHECK-DAG: %[[A:.*]] = memref.reinterpret_cast %[[VIEW]]
// CHECK-DAG: %[[B:.*]] = memref.reinterpret_cast %arg1
// CHECK-NOT: vector.load %[[A]][
// CHECK: memref.load %[[A]][
// CHECK: vector.load %[[B]]{{.*}} {alignment = 8 : i64}
func.func @less_aligned(%bytes: memref<20000xi8>, %b: memref<64x64xf32, strided<[66, 1]>>, %c: !m,
                        %shift: index) {
  %a = memref.view %bytes[%shift][] : memref<20000xi8> to !m
  linalg.matmul {tilecast.config = #tiles}
      ins(%a, %b : !m, memref<64x64xf32, strided<[66, 1]>>) outs(%c : !m)
  return
}

// CHECK-LABEL: @promised_alignment
// CHECK: %[[ALIGNED:.*]] = memref.assume_alignment
// CHECK: %[[A:.*]] = memref.reinterpret_cast %[[ALIGNED]]
// CHECK: vector.load %[[A]]{{.*}} {alignment = 16 : i64}
func.func @promised_alignment(%bytes: memref<20000xi8>, %b: !m, %c: !m, %shift: index) {
  %view = memref.view %bytes[%shift][] : memref<20000xi8> to !m
  %a = memref.assume_alignment %view, 16 : !m
  linalg.matmul {tilecast.config = #tiles} ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// CHECK-LABEL: @fill_is_folded
// CHECK-NOT: linalg.fill
// CHECK: %[[C:.*]] = memref.reinterpret_cast %arg2
// CHECK-NOT: load %[[C]][
// CHECK: return
func.func @fill_is_folded(%a: !m, %b: !m, %c: !m) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : !m)
  linalg.matmul {tilecast.config = #tiles} ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// CHECK-LABEL: @fill_is_seen_first
// CHECK: linalg.fill
// CHECK: %[[C:.*]] = memref.reinterpret_cast %arg2
// CHECK: vector.load %[[C]][
func.func @fill_is_seen_first(%a: !m, %b: !m, %c: !m, %copy: !m) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : !m)
  memref.copy %c, %copy : !m to !m
  linalg.matmul {tilecast.config = #tiles} ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// CHECK-LABEL: @tensors
// CHECK: %[[INITIAL:.*]] = bufferization.to_buffer %arg2 read_only
// CHECK: %[[RESULT:.*]] = memref.alloc
// CHECK-DAG: %[[FROM:.*]] = memref.reinterpret_cast %[[INITIAL]]
// CHECK-DAG: %[[TO:.*]] = memref.reinterpret_cast %[[RESULT]]
// CHECK: vector.load %[[FROM]]
// CHECK: vector.store %{{.*}}, %[[TO]]
// CHECK: bufferization.to_tensor %[[RESULT]] restrict writable
func.func @tensors(%a: !t, %b: !t, %c: !t) -> !t {
  %r = linalg.matmul {tilecast.config = #tiles} ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}

// The grid's y axis ends at 65535, and the matrices have over 2^32 elements.
// CHECK-LABEL: @tall
// CHECK: gpu.launch blocks{{.*}} = %c6250000, {{.*}} = %c1{{[_0-9]*}}, {{.*}} threads
// CHECK-SAME: dynamic_shared_memory_size %{{.*}} {
// CHECK-NOT: i32
// CHECK: gpu.terminator
func.func @tall(%a: memref<100000000x64xf32>, %b: !m, %c: memref<100000000x64xf32>) {
  linalg.matmul {tilecast.config = #tiles}
      ins(%a, %b : memref<100000000x64xf32>, !m) outs(%c : memref<100000000x64xf32>)
  return
}

// Host code may allocate in a space of its own, which kernels see as global.
// CHECK-LABEL: @numbered_space
// CHECK: memref.memory_space_cast %{{.*}} : memref<64x64xf32, 2> to memref<64x64xf32>
// CHECK: gpu.launch
func.func @numbered_space(%a: !m) {
  %b = memref.alloc() : memref<64x64xf32, 2>
  linalg.copy {tilecast.config = #tilecast.config<block = [1, 128]>}
      ins(%a : !m) outs(%b : memref<64x64xf32, 2>)
  return
}

// CHECK-LABEL: @no_config
// CHECK-NEXT: linalg.matmul
func.func @no_config(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}
