// flags: --transform-interpreter
// There are two outputs for eight threads. `mlir-opt` has the spare ones slice `%x` past its end.
func.func @f(%x: tensor<4xf32>, %w: tensor<3xf32>, %out: tensor<2xf32>) -> tensor<2xf32> {
  %r = linalg.conv_1d ins(%x, %w : tensor<4xf32>, tensor<3xf32>) outs(%out : tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %conv = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    transform.structured.tile_using_forall %conv num_threads [8] : (!op) -> (!op, !op)
    transform.yield
  }
}
