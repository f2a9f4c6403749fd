// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{range} = --bucket-min=100 --bucket-max=500
// DEFINE: %{only} = --only='block=[5,64],thread=[1,2],vector=2,split=1'

// An op with a dynamic size is tuned in each bucket, aligned and not.
// RUN: %tune %s %{range} --tuning-log=all --budget=1 %{only} | FileCheck %s
// CHECK-COUNT-6: @f: linalg.reduce 256x{{[0-9]+}}: 1 of
// CHECK-NOT:     @f

// A winner gets a variant, whatever the model makes of it.
// RUN: sed -n 3,4p all > log
// RUN: tilecast-opt %s --mlir-print-local-scope \
// RUN:   --tilecast-select-tiles='bucket-min=100 bucket-max=500 tuning-log=log' \
// RUN:   | FileCheck %s --check-prefix=VARIANT
// VARIANT: block = [5, 64], thread = [1, 2]

// RUN: tilecast select %s %{range} --tuning-log=log | FileCheck %s --check-prefix=SAYS
// SAYS: the tuning log has winners for 16 of its samples

// The kernel that is timed takes its size at run time: two sizes share it.
// RUN: tilecast tune %s %{only} --tuning-log=sized --sizes=777,1555 --budget=1 --shard-dir=work
// RUN: FileCheck %s --check-prefix=BUNDLE < work/shard-0.bundle
// BUNDLE:      "elements":198912{{.*}}"module":[[KERNEL:"[0-9a-f]+"]]{{.*}}"reference":
// BUNDLE-NEXT: "elements":398080{{.*}}"module":[[KERNEL]]{{.*}}"reference":

func.func @f(%x: memref<256x?xf32>, %sums: memref<256xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<256x?xf32>) outs(%sums : memref<256xf32>) dimensions = [1]
  return
}
