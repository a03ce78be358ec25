// flags: --transform-interpreter
// The argument may not be written, so the first insertion needs a copy, which the second one can then update.
func.func @twice(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %once = tensor.insert %x into %t[%i] : tensor<4xf32>
  %again = tensor.insert %x into %once[%i] : tensor<4xf32>
  return %again : tensor<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.bufferization.one_shot_bufferize %f {test_analysis_only = true} : (!op) -> !op
    transform.yield
  }
}
