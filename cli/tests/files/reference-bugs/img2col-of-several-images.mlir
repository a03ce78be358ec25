// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` folds the images into the channels of the input but not of the filter, and then fails its own verifier.
func.func @f(%x: tensor<2x4x4x3xf32>, %w: tensor<2x2x3xf32>, %out: tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<2x4x4x3xf32>, tensor<2x2x3xf32>) outs(%out : tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32>
  return %r : tensor<2x3x3x3xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %conv = transform.structured.match ops{["linalg.depthwise_conv_2d_nhwc_hwc"]} in %root : (!op) -> !op
    // expected-error @below {{'linalg.depthwise_conv_2d_nhwc_hwc' op must have a batch of one image}}
    transform.structured.convert_conv2d_to_img2col %conv : (!op) -> (!op, !op)
    transform.yield
  }
}
