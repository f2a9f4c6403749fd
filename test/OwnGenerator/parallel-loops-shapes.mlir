// RUN: tilecast select %s --generator=parallel-loops --format=json | FileCheck %s
// RUN: tilecast-opt %s --tilecast-select-tiles=generator=parallel-loops --tilecast-tile-parallel-loops \
// RUN:   --gpu-map-parallel-loops=mapping-policy=innermost-first --convert-parallel-loops-to-gpu --canonicalize -o %t.mlir
// RUN: FileCheck %s --check-prefix=LAUNCHES < %t.mlir
// RUN: tilecast-opt %s --mlir-print-local-scope | sed 's/func @/func @original_/' > %t.original.mlir
// RUN: %python %S/Inputs/join.py %t.mlir %t.original.mlir > %t.both.mlir
// RUN: tilecast check %t.both.mlir --function=four_loops --reference=original_four_loops
// RUN: tilecast check %t.both.mlir --function=column_sums --reference=original_column_sums
// RUN: tilecast check %t.both.mlir --function=dynamic --reference=original_dynamic

// LAUNCHES-COUNT-4: gpu.launch

// Only the first three loops are mapped, the third to x.
// CHECK: "block":[3,5,7,1]{{.*}}"function":"four_loops"{{.*}}"block":[7,5,3],"grid":[1,2,2]
func.func @four_loops(%m: memref<5x6x7x9xf32>, %v: f32) {
  linalg.fill {tilecast.config = #tilecast.config<block = [3, 5, 7, 1]>} ins(%v : f32) outs(%m : memref<5x6x7x9xf32>)
  return
}

// The reduction comes first, so it runs on the host.
// CHECK: "block":[1,{{[0-9]+}}]{{.*}}"function":"column_sums"
func.func @column_sums(%m: memref<6x300xf32>, %sums: memref<300xf32>) {
  linalg.reduce { arith.addf } ins(%m : memref<6x300xf32>) outs(%sums : memref<300xf32>) dimensions = [0]
  return
}

// CHECK: "function":"dynamic"{{.*}}"op":"scf.parallel","status":"selected"
func.func @dynamic(%m: memref<?x?xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c1, %c1) to (%n, %n) step (%c1, %c1) {
    %v = memref.load %m[%i, %j] : memref<?x?xf32>
    %w = arith.negf %v : f32
    memref.store %w, %m[%i, %j] : memref<?x?xf32>
  }
  return
}

// The rows lie along y, which has room for 65535 blocks.
// CHECK: "block":[1024,1]{{.*}}"function":"tall"
func.func @tall(%m: memref<60000000x2xf32>, %v: f32) {
  linalg.fill ins(%v : f32) outs(%m : memref<60000000x2xf32>)
  return
}
