// Shared memory counts at the element's own width, and once for each stage.
// RUN: tilecast targets a100 --format=json \
// RUN:   | sed -E 's/("max_(static_)?shared_bytes(_per_block)?"):[0-9]+/\1:24576/g' > %t.json

// RUN: tilecast select %s --target=%t.json --top=0 --format=json \
// RUN:   | grep -oE '"shared_bytes":[0-9]+' | cut -d: -f2 | sort -n | tail -n 1 \
// RUN:   | %python -c 'assert 16384 < int(input()) <= 24576'

// Tiles of 64 by 16 take 16 KiB in f64, so one stage fits and two do not.
// DEFINE: %{select} = tilecast select %s --target=%t.json --only='block=[64,64,16],thread=[4,4,16],split=1,stages
// RUN: %{select}=1' | FileCheck %s --check-prefix=ONE
// ONE: @double: {{.*}} best of
// RUN: %{select}=2' | FileCheck %s --check-prefix=TWO
// TWO: @double: {{.*}} is declined: no tile fits a100: {{.*}} needs 3{{[2-4][0-9][0-9][0-9]}} bytes of shared memory; a100 allows 24576
// TWO: @single: {{.*}} best of

// Where thread tiles fail in several ways, the reason still names the memory.
// RUN: tilecast select %s --target=%t.json --only='block=[128,128,32],stages=1|2' | FileCheck %s --check-prefix=ANY
// ANY: @double: {{.*}} is declined: no tile fits a100: {{.*}} bytes of shared memory; a100 allows 24576

func.func @double(%a: memref<2000x1200xf64>, %b: memref<1200x1800xf64>, %c: memref<2000x1800xf64>) {
  linalg.matmul ins(%a, %b : memref<2000x1200xf64>, memref<1200x1800xf64>) outs(%c : memref<2000x1800xf64>)
  return
}

func.func @single(%a: memref<2000x1200xf32>, %b: memref<1200x1800xf32>, %c: memref<2000x1800xf32>) {
  linalg.matmul ins(%a, %b : memref<2000x1200xf32>, memref<1200x1800xf32>) outs(%c : memref<2000x1800xf32>)
  return
}
