// flags: --transform-interpreter
// The convolution reads 6 of the 8 rows and columns. `mlir-opt` pads by -2.
func.func @f(%image: tensor<1x8x8x1xf32>, %filter: tensor<1x3x3x1xf32>, %out: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %r = linalg.conv_2d_nhwc_fhwc ins(%image, %filter : tensor<1x8x8x1xf32>, tensor<1x3x3x1xf32>)
      outs(%out : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  return %r : tensor<1x4x4x1xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %root : (!op) -> !op
    transform.structured.winograd_conv2d %t {fmr = 1 : i32} : (!op) -> !op
    transform.yield
  }
}
