// flags: --transform-interpreter
// The padded tile has three rows. `mlir-opt` reads it from the row at which the tile starts in `%out`.
func.func @f(%a: tensor<5x5xf32>, %out: tensor<5x5xf32>) -> tensor<5x5xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<5x5xf32>, tensor<5x5xf32>) outs(%out : tensor<5x5xf32>) -> tensor<5x5xf32>
  return %r : tensor<5x5xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %rows, %terms = transform.structured.tile_using_for %product tile_sizes [3, 0, 2] : (!op) -> (!op, !op, !op)
    %padded, %pads, %copy = transform.structured.pad %tile {
      padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 1, 2], copy_back_op = "none"
    } : (!op) -> (!op, !op, !op)
    %pad = transform.get_producer_of_operand %padded[2] : (!op) -> !op
    transform.apply_licm to %terms : !op
    transform.structured.hoist_pad %pad by 1 loops : (!op) -> !op
    transform.yield
  }
}
