// flags: --one-shot-bufferize=bufferize-function-boundaries
// A group whose outer dimension has one element collapses without a copy, whatever the strides.
func.func @collapse(%t: tensor<1x?xf32>) -> tensor<?xf32> {
  %r = tensor.collapse_shape %t [[0, 1]] : tensor<1x?xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @pad(%t: tensor<3xf32>, %n: index, %x: f32) -> tensor<?xf32> {
  %r = tensor.pad %t low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<3xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @concat(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = tensor.concat dim(1) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
