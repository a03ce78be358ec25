// flags: --transform-interpreter --verify-diagnostics
// A bitcast is no promotion.
func.func @f(%in: tensor<4xi32>, %filter: tensor<2xf32>, %out: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @below {{Attempted to vectorize, but failed}}
  %r = linalg.generic {indexing_maps = [affine_map<(w, k) -> (w + k)>, affine_map<(w, k) -> (k)>, affine_map<(w, k) -> (w)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%in, %filter : tensor<4xi32>, tensor<2xf32>) outs(%out : tensor<3xf32>) {
  ^bb0(%bits: i32, %tap: f32, %sum: f32):
    %x = arith.bitcast %bits : i32 to f32
    %product = arith.mulf %x, %tap : f32
    %new = arith.addf %sum, %product : f32
    linalg.yield %new : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.structured.vectorize %t : !op
    transform.yield
  }
}
