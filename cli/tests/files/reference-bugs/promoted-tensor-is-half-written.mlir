// flags: --transform-interpreter
// The op writes only the diagonal. `mlir-opt` leaves the rest of the new tensor undefined.
func.func @f(%x: tensor<4xf32>, %m: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%m : tensor<4x4xf32>) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  } -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %init = transform.get_operand %t[1] : (!op) -> !transform.any_value
    %new = transform.structured.promote_tensor %init : !transform.any_value
    transform.yield
  }
}
