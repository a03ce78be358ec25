// flags: --transform-interpreter --verify-diagnostics
// The second part has 4 iterations, but starts at 3, halfway through an element of the input.
func.func @f(%in: tensor<4xf32>, %out: tensor<7xf32>) -> tensor<7xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%in : tensor<4xf32>) outs(%out : tensor<7xf32>) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  } -> tensor<7xf32>
  return %r : tensor<7xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{a tile of operand #0 is not a slice}}
    %parts = transform.structured.split %t after 3 {dimension = 0} : !op
    transform.yield
  }
}
