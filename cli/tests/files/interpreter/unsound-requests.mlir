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
