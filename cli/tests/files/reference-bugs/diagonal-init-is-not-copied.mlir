// flags: --one-shot-bufferize=bufferize-function-boundaries
// Only the diagonal is written, so the rest must be copied from `%init`.
func.func @f(%diagonal: tensor<3xf32>, %init: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>) {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%diagonal : tensor<3xf32>) outs(%init : tensor<3x3xf32>) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  } -> tensor<3x3xf32>
  return %r, %init : tensor<3x3xf32>, tensor<3x3xf32>
}
