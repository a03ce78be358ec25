// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` takes slices of size -2, and then fails its own verifier.
func.func @f(%a: tensor<4x4xf32>, %out: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error @below {{'linalg.matmul' op cannot be tiled by a negative size}}
    transform.structured.tile_using_for %product tile_sizes [-2] : (!op) -> (!op, !op)
    transform.yield
  }
}
