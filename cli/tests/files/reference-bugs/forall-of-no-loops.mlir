// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` takes the first of no loops, and crashes.
func.func @f(%a: tensor<4x4xf32>, %out: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error @below {{all sizes are 0, so there is no `scf.forall` for the result to name}}
    transform.structured.tile_using_forall %product tile_sizes [0, 0] : (!op) -> (!op, !op)
    transform.yield
  }
}
