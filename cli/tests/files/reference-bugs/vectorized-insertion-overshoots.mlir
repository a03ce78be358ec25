// flags: --transform-interpreter
// Four lanes do not fit at 6 of 8, and the first write of the second function is no fill. Both writes need a mask of 2.
func.func @near_the_end(%part: tensor<2xf32>, %whole: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %filled = linalg.fill ins(%x : f32) outs(%whole : tensor<8xf32>) -> tensor<8xf32>
  %r = tensor.insert_slice %part into %filled[6] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
func.func @partly_filled(%part: tensor<2xf32>, %whole: tensor<8xf32>, %x: f32, %at: index) -> tensor<8xf32> {
  %splat = vector.broadcast %x : f32 to vector<2xf32>
  %written = vector.transfer_write %splat, %whole[%at] : vector<2xf32>, tensor<8xf32>
  %r = tensor.insert_slice %part into %written[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.insert_slice"]} in %root : (!op) -> !op
    transform.structured.vectorize %t vector_sizes [4] : !op
    transform.yield
  }
}
