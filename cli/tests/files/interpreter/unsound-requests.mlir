// flags: --transform-interpreter --split-input-file --verify-diagnostics=only-expected
// Each of these steps would change what the function computes, and is refused.
!op = !transform.any_op
func.func @largest(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{padded with zeros}}
    transform.structured.pack %r packed_sizes = [2] : (!op) -> !op
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @largest(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{padded with zeros}}
    transform.structured.pad_tiling_interface %r to padding_sizes [4] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @largest(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{than the divisor}}
    transform.structured.multitile_sizes %r {dimension = 0, divisor = 4, target_size = 4} : (!op) -> !op
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @largest(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{positive point}}
    transform.structured.split %r after 0 {dimension = 0} : !op
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @largest(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{negative size}}
    transform.structured.pad_tiling_interface %r to padding_sizes [-1] {padding_values = [0.0 : f32, 0.0 : f32]} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----
// The first chunk is empty, as the loop is shorter than the first tile.
!op = !transform.any_op
func.func @short(%x: memref<3xf32>, %sum: memref<3xf32>) {
  linalg.add ins(%x, %sum : memref<3xf32>, memref<3xf32>) outs(%sum : memref<3xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    %sizes, %chunks = transform.structured.continuous_tile_sizes %add {dimension = 0, target_size = 4} : (!op) -> !op
    // expected-error @below {{can only be split at a positive point}}
    transform.structured.split %add after %chunks {dimension = 0, multiway} : !op, !op
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @noise(%low: f64, %high: f64, %seed: i32, %out: memref<2x2xf32>) {
  // expected-error @below {{has a fixed rank}}
  linalg.fill_rng_2d ins(%low, %high, %seed : f64, f64, i32) outs(%out : memref<2x2xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill_rng_2d"]} in %root : (!op) -> !op
    transform.structured.flatten_elementwise %fill : (!op) -> !op
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @room(%size: index) -> tensor<?xf32> {
  %room = tensor.empty(%size) : tensor<?xf32>
  return %room : tensor<?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %room = transform.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    // expected-error @below {{could not find 0-th enclosing loop}}
    transform.tensor.make_loop_independent %room {num_loops = -1} : (!op) -> !op
    transform.yield
  }
}

// -----
!op = !transform.any_op
func.func @odd(%x: memref<3xf32>) {
  linalg.exp ins(%x : memref<3xf32>) outs(%x : memref<3xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    // expected-error @below {{that the divisor does not divide}}
    transform.structured.multitile_sizes %exp {dimension = 0, target_size = 1, divisor = 2} : (!op) -> !op
    transform.yield
  }
}
