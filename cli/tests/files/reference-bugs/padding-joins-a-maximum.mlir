// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` pads with a zero, which is then the maximum of negative numbers.
func.func @f(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %max = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{'linalg.reduce' op cannot have loop 0 padded with zeros, which would change its result}}
    transform.structured.pack %max packed_sizes = [2] : (!op) -> !op
    transform.yield
  }
}
