// flags: --transform-interpreter
// `mlir-opt` fills the tile inside the loop over the reduction, so only the last terms count.
func.func @f(%a: tensor<4x4xf32>, %out: tensor<4x4xf32>, %zero: f32) -> tensor<4x4xf32> {
  %init = linalg.fill ins(%zero : f32) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%init : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.structured.fuse %product tile_sizes [2, 2, 2] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
