// flags: --transform-interpreter
// The type has no infinity, so the partial maxima start from its least number, -448.
func.func @f(%in: tensor<8xf8E4M3FN>, %out: tensor<f8E4M3FN>) -> tensor<f8E4M3FN> {
  %r = linalg.reduce { arith.maximumf } ins(%in : tensor<8xf8E4M3FN>) outs(%out : tensor<f8E4M3FN>) dimensions = [0]
  return %r : tensor<f8E4M3FN>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %parts:4 = transform.structured.tile_reduction_using_for %t by tile_sizes = [4] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
