// flags: --transform-interpreter --verify-diagnostics=only-expected
// Only the columns get a loop. `mlir-opt` binds that to `%rows`.
func.func @f(%a: tensor<4x4xf32>, %out: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %zero = transform.param.constant 0 : i64 -> !transform.param<i64>
    // expected-error @below {{a tile size of 0 makes no loop, so the loop results cannot all be bound}}
    %tile, %rows, %columns = transform.structured.tile_using_for %product tile_sizes [%zero, 2] : (!op, !transform.param<i64>) -> (!op, !op, !op)
    transform.annotate %rows "rows" : !op
    transform.yield
  }
}
