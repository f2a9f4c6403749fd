// Each size fits in 32 bits, and their product does not.
// RUN: tilecast-opt %s --tilecast-select-tiles --tilecast-apply-tiles -o %t
// RUN: not grep -w i32 %t
// RUN: tilecast predict %t --format=json | FileCheck %s
// CHECK: "flops":5400000000,"global_load_bytes":21600000000,"global_store_bytes":10800000000
// CHECK-SAME: "exact":true
// RUN: tilecast compile %s | FileCheck %s --check-prefix=PTX
// PTX: setp.{{[a-z]+.[su]}}64 {{.*}}, {{5399999999|5400000000}};

!m = memref<90000x60000xf16>
func.func @sum(%a: !m, %b: !m, %c: !m) {
  linalg.add ins(%a, %b : !m, !m) outs(%c : !m)
  return
}
