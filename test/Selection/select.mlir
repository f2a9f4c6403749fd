// RUN: tilecast-opt %s --tilecast-select-tiles=target=h200 --verify-diagnostics -o %t
// RUN: FileCheck %s <%t

// Neither threads nor a second run change anything, and the target is kept.
// RUN: tilecast-opt %s --tilecast-select-tiles=target=h200 --mlir-disable-threading | diff - %t
// RUN: tilecast-opt %t --tilecast-select-tiles | diff - %t

// RUN: not tilecast-opt %s --tilecast-select-tiles=model=psychic 2>&1 | FileCheck %s --check-prefix=MODEL
// MODEL: error: {{.*}}psychic

// RUN: tilecast select %s --format=json --top=2 | FileCheck %s --check-prefix=JSON
// RUN: tilecast select %s --top=3 | FileCheck %s --check-prefix=TABLE
// RUN: echo | tilecast select - | FileCheck %s --check-prefix=NOTHING
// NOTHING: There is no linalg op or loop nest to tile.

!m = memref<1536x1536xf32>
!t = tensor<1536x1536xf32>

// CHECK: module attributes {tilecast.target = "h200"}

// CHECK-LABEL: @on_memrefs
// CHECK-NOT: tilecast.config
// CHECK: linalg.matmul {tilecast.config = [[CONFIG:#tilecast.config<version = 1, block = [^>]*>]]}
// JSON: "fused_into":{"line":[[#@LINE+9]],"op":"linalg.matmul"}{{.*}}"op":"linalg.fill","status":"selected"
// JSON-NEXT: "candidates":{{[1-9][0-9][0-9]+}},"config":[[PICK:{[^}]*}]],"function":"on_memrefs","fused":["linalg.fill"],"given":false
// JSON-SAME: "op":"linalg.matmul","ranking":[{"config":[[PICK]],{{.*}}},{"config":{{.*}}],"status":"selected","time_us":
// TABLE: @on_memrefs: linalg.matmul (line [[#@LINE+6]]) with linalg.fill, best of {{[0-9]+}} candidates on h100
// TABLE-NEXT: # block tile thread tile other grid threads shared bytes time (us)
// TABLE-COUNT-3: {{^ +[1-3] +[0-9x]+ +[0-9x]+ +vector=[^ ]+ +[0-9x]+ +[0-9]+ +[0-9]+ +[0-9.]+$}}
func.func @on_memrefs(%a: !m, %b: !m, %c: !m) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : !m)
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// CHECK: @on_tensors
// CHECK: linalg.matmul {tilecast.config = [[CONFIG]]}
// JSON-NEXT: "op":"linalg.fill"
// JSON-NEXT: "config":[[PICK]],"function":"on_tensors"
// TABLE: @on_tensors
func.func @on_tensors(%a: !t, %b: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %c = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}

// CHECK-LABEL: @by_hand
// CHECK: #tilecast.config<version = 1, block = [32, 64, 8], stages = 1>
// JSON-NEXT: "candidates":1,"config":{"block":[32,64,8],"stages":1,"version":1},"function":"by_hand","fused":[],"given":true
// JSON-SAME: "launches":[{"block":[128,1,1],"grid":[24,48,1],"shared_bytes":3200}]
// TABLE: @by_hand: linalg.matmul (line {{[0-9]+}}), as configured on h100
// TABLE: 32x64x8 default stages=1 24x48x1 128 3200
func.func @by_hand(%a: !m, %b: !m, %c: !m) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 64, 8], stages = 1>}
      ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// JSON-NEXT: {"function":"in_place","line":[[#@LINE+4]],"op":"linalg.transpose","reason":"{{.*overlap.*}}","status":"declined"}
// TABLE: @in_place: linalg.transpose (line [[#@LINE+3]]) is declined: {{.*}}overlap
func.func @in_place(%a: !m) {
  // expected-remark @below {{not tiled}}
  linalg.transpose ins(%a : !m) outs(%a : !m) permutation = [1, 0]
  return
}
