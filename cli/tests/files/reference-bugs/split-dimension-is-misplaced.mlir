// flags: --transform-interpreter
// `mlir-opt` puts the new dimension at different places in the type and in the map, and then fails its own verifier.
func.func @f(%a: tensor<3x8xf32>, %b: tensor<8x5xf32>, %out: tensor<3x5xf32>) -> tensor<3x5xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<3x8xf32>, tensor<8x5xf32>) outs(%out : tensor<3x5xf32>) -> tensor<3x5xf32>
  return %r : tensor<3x5xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.structured.split_reduction %product {split_factor = 4, insert_split_dimension = 0, use_scaling_algorithm} : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
