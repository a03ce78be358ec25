// flags: --transform-interpreter --verify-diagnostics=only-expected
// The first part would be empty. `mlir-opt` crashes.
func.func @f(%a: tensor<4x4xf32>, %out: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error @below {{'linalg.matmul' op can only be split at a positive point}}
    transform.structured.split %product after 0 {dimension = 0} : !op
    transform.yield
  }
}
