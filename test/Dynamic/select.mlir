// RUN: tilecast-opt %s --tilecast-select-tiles -o %t
// RUN: FileCheck %s <%t
// RUN: tilecast-opt %t --tilecast-select-tiles | diff - %t

// Right for no rows, one, primes, and more than were expected.
// RUN: tilecast-opt %s --tilecast-select-tiles="bucket-max=64 max-variants=4" -o %t.small
// RUN: echo 0 1 2 7 31 64 67 257 | xargs -n1 | xargs -I{} tilecast check %t.small --function=matmul --args={}x96,_
// RUN: echo 0x5 5x0 1x1 7x13 3x1024 131x36 2x20011 | xargs -n1 | xargs -I{} tilecast check %t --function=softmax --args={}

// RUN: tilecast select %t.small --format=json | %python -c "import json, sys; \
// RUN:   counts = [len(json.loads(line)['config'].get('variants', [])) for line in sys.stdin]; \
// RUN:   assert max(counts) == 3, counts"
// RUN: tilecast-opt %s --tilecast-select-tiles=max-variants=1 | FileCheck %s --check-prefix=ONE
// ONE: tilecast.config
// ONE-NOT: variants

// RUN: tilecast select %S/../../examples/dynamic-matmul.mlir --bucket-level=extensive --bucket-max=1000 | FileCheck %s --check-prefix=TABLE
// TABLE: @linear: linalg.matmul
// TABLE-NEXT: block tile thread tile other applies
// The edges are those of the powers of 1.5.
// TABLE-NEXT: when = {{\[\[}}1 to {{1|2|3|5|7|11|17|25|38|57|86|129|194|291|437|656}}, *, *]
// TABLE: otherwise
// TABLE-NEXT: at typical sizes:

// RUN: not tilecast select %s --max-variants=0 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: 'max-variants' is 0, which is not from 1 to 256
// RUN: not tilecast-opt %s --tilecast-select-tiles=bucket-level=most 2>&1 | FileCheck %s --check-prefix=LEVEL
// LEVEL: error: unknown bucket level 'most'
// RUN: not tilecast-opt %s --tilecast-lower-to-nvvm=bucket-min=-1 2>&1 | FileCheck %s --check-prefix=MIN
// MIN: error: the buckets' minimum is -1, which is not positive

// The number of rows has no bearing on alignment.
// CHECK-LABEL: @matmul
// CHECK: linalg.matmul {{.*}}variants = [<when = {{\[\[}}1 to
// CHECK-NOT: multiple
func.func @matmul(%a: tensor<?x96xf32>, %b: tensor<96x64xf32>) -> tensor<?x64xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : tensor<?x96xf32>
  %empty = tensor.empty(%rows) : tensor<?x64xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x64xf32>) -> tensor<?x64xf32>
  %r = linalg.matmul ins(%a, %b : tensor<?x96xf32>, tensor<96x64xf32>)
      outs(%zeros : tensor<?x64xf32>) -> tensor<?x64xf32>
  return %r : tensor<?x64xf32>
}

// CHECK-LABEL: @softmax
// CHECK: linalg.softmax {{.*}}multiple = 8
func.func @softmax(%a: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %r = linalg.softmax dimension(1) ins(%a : tensor<?x?xf16>) outs(%a : tensor<?x?xf16>) -> tensor<?x?xf16>
  return %r : tensor<?x?xf16>
}

// The IR proves that there are at most 4 rows, so no kernel is made for more.
// CHECK-LABEL: @bounded
// CHECK: linalg.matmul {tilecast.config = #tilecast.config<version = 1, block = [{{[1-4]}},
// CHECK-NOT: to *
// CHECK: return
func.func @bounded(%b: memref<1024x1024xf32>, %n: index) {
  %rows = affine.min affine_map<()[n] -> (n, 4)>()[%n]
  %a = memref.alloc(%rows) : memref<?x1024xf32>
  %c = memref.alloc(%rows) : memref<?x1024xf32>
  linalg.matmul ins(%a, %b : memref<?x1024xf32>, memref<1024x1024xf32>) outs(%c : memref<?x1024xf32>)
  return
}
