// flags: --transform-interpreter
// The target is the module that holds the script, which stays as it is.
func.func @fill(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %r = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    transform.structured.vectorize_children_and_apply_patterns %root : (!op) -> !op
    transform.yield
  }
}
