// flags: --transform-interpreter --verify-diagnostics
// There is no second loop for `mlir-opt` to bind. It reports a null op here, and goes on with other payloads.
!op = !transform.any_op
func.func @copy(%from: tensor<4xf32>, %to: tensor<4xf32>) -> tensor<4xf32> {
  // expected-note @below {{target op}}
  %copy = linalg.copy ins(%from : tensor<4xf32>) outs(%to : tensor<4xf32>) -> tensor<4xf32>
  return %copy : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{more tile sizes than the target has loops (1)}}
    %tile, %loops:2 = transform.structured.fuse %copy tile_sizes [2, 2] : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
