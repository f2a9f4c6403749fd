// RUN: tilecast-opt %s --split-input-file --transform-interpreter --verify-diagnostics

!op = !transform.any_op
!sizes = !transform.param<i64>

// Only the last three parallel loops are tiled, and no reduction is.
func.func @sums(%m: tensor<3x2x5x4x8xf32>, %sums: tensor<3x2x4x8xf32>) {
  %r = linalg.reduce { arith.addf } ins(%m : tensor<3x2x5x4x8xf32>) outs(%sums : tensor<3x2x4x8xf32>) dimensions = [2]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %tiles, %threads = transform.tilecast.select_tiles %op {threads = 1, target = "a100"} : (!op) -> (!sizes, !sizes)
    // expected-remark @below {{0 : i64, 1 : i64, 0 : i64, 1 : i64, 1 : i64}}
    transform.debug.emit_param_as_remark %tiles : !sizes
    transform.yield
  }
}

// -----

!op = !transform.any_op
!sizes = !transform.param<i64>

func.func @halves(%in: memref<4xf32>, %out: memref<8xf32>) {
  // expected-note @below {{the op is here}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%in : memref<4xf32>) outs(%out : memref<8xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{cannot choose tiles for 'linalg.generic': upstream's tiling is not right for the subscript d0 floordiv 2}}
    %tiles, %threads = transform.tilecast.select_tiles %op : (!op) -> (!sizes, !sizes)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!sizes = !transform.param<i64>

func.func @fill(%v: f32, %out: memref<8192xf32>) {
  // expected-note @below {{the op is here}}
  linalg.fill ins(%v : f32) outs(%out : memref<8192xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{no tile fits h100}}
    %tiles, %threads = transform.tilecast.select_tiles %op {threads = 2048} : (!op) -> (!sizes, !sizes)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!sizes = !transform.param<i64>

// expected-note @below {{the op is here}}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // expected-error @below {{it is not a structured linalg op}}
    %tiles, %threads = transform.tilecast.select_tiles %root : (!op) -> (!sizes, !sizes)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!sizes = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %none = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected one payload op, but got 0}}
    %tiles, %threads = transform.tilecast.select_tiles %none : (!op) -> (!sizes, !sizes)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!sizes = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // expected-error @below {{'h900'}}
    %tiles, %threads = transform.tilecast.select_tiles %root {target = "h900"} : (!op) -> (!sizes, !sizes)
    transform.yield
  }
}
