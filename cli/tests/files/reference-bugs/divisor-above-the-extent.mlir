// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` divides by zero.
func.func @f(%x: tensor<3xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %max = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{failed to compute multi-size tiling sizes}}
    transform.structured.multitile_sizes %max {dimension = 0, divisor = 4, target_size = 4} : (!op) -> !transform.param<i64>
    transform.yield
  }
}
