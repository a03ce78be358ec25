// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` slices four elements of `%x` and reads them at 7 - i, and then fails its own verifier.
func.func @f(%x: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%out : tensor<8xf32>) {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %reverse = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{'linalg.generic' op cannot be tiled: a tile of operand #0 is not a slice under (d0) -> (-d0 + 7)}}
    transform.structured.tile_using_for %reverse tile_sizes [4] : (!op) -> (!op, !op)
    transform.yield
  }
}
