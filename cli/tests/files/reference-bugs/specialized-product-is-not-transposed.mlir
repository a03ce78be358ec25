// flags: --transform-interpreter
// `mlir-opt` makes a plain `batch_matmul`, which reads `%b` untransposed.
func.func @f(%a: tensor<2x4x4xf32>, %b: tensor<2x4x4xf32>, %out: tensor<2x4x4xf32>) -> tensor<2x4x4xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(n, i, j, k) -> (n, i, k)>, affine_map<(n, i, j, k) -> (n, j, k)>, affine_map<(n, i, j, k) -> (n, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x4x4xf32>, tensor<2x4x4xf32>) outs(%out : tensor<2x4x4xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %term = arith.mulf %x, %y : f32
    %more = arith.addf %sum, %term : f32
    linalg.yield %more : f32
  } -> tensor<2x4x4xf32>
  return %r : tensor<2x4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %generic = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.structured.specialize %generic : (!op) -> !op
    transform.yield
  }
}
