// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` uses the size before it is computed, and then fails its own verifier.
func.func @f(%a: tensor<4x4xf32>, %n: index) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %late = arith.addi %n, %n : index
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    // expected-error @below {{'linalg.matmul' op cannot take a size that is not computed before it, in its scope}}
    transform.structured.tile_using_for %product tile_sizes [%size] : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
