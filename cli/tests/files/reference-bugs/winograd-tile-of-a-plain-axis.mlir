// flags: --transform-interpreter
// The width is not transformed. `mlir-opt` slices one column for a tile of two, and then fails its own verifier.
func.func @f(%x: tensor<1x4x2x1xf32>, %tiles: tensor<4x1x1x2x1x1xf32>, %out: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  %in = linalg.winograd_input_transform fmr(F_2_3) ins(%x : tensor<1x4x2x1xf32>) outs(%tiles : tensor<4x1x1x2x1x1xf32>) -> tensor<4x1x1x2x1x1xf32>
  %r = linalg.winograd_output_transform fmr(F_2_3) ins(%in : tensor<4x1x1x2x1x1xf32>) outs(%out : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return %r : tensor<1x2x2x1xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %both = transform.structured.match ops{["linalg.winograd_input_transform", "linalg.winograd_output_transform"]} in %root : (!op) -> !op
    transform.structured.tile_using_for %both tile_sizes [0, 0, 0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}
