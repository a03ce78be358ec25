// flags: --transform-interpreter
// The lanes that are masked off must still come from `%other`.
func.func @f(%t: tensor<8xf32>, %mask: vector<4xi1>, %other: vector<4xf32>, %i: index, %x: f32) -> vector<4xf32> {
  %part = tensor.extract_slice %t[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %r = vector.mask %mask, %other {
    vector.transfer_read %part[%i], %x {in_bounds = [true]} : tensor<4xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  return %r : vector<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %t { transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers } : !op
    transform.yield
  }
}
