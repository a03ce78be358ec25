// flags: --transform-interpreter
// The body stays on tensors.
func.func @f(%t: tensor<4xf32>, %i: index) -> tensor<4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%t : tensor<4xf32>) {
  ^bb0(%x: f32):
    %e = tensor.empty() : tensor<2xf32>
    %u = tensor.insert %x into %e[%i] : tensor<2xf32>
    %y = tensor.extract %u[%i] : tensor<2xf32>
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    %b, %n = transform.structured.bufferize_to_allocation %g : !transform.any_op
    transform.yield
  }
}
