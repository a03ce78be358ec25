// flags: --transform-interpreter
// Each step takes the magnitude of the sum, so the sum cannot start from `%c`, as `mlir-opt` has it.
func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>, %c: tensor<2xf32>) -> tensor<2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %sums = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                          iterator_types = ["parallel", "reduction"]}
      ins(%a, %b : tensor<2x3xf32>, tensor<3xf32>) outs(%zeros : tensor<2xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    %magnitude = math.absf %next : f32
    linalg.yield %magnitude : f32
  } -> tensor<2xf32>
  %r = linalg.add ins(%sums, %c : tensor<2xf32>, tensor<2xf32>) outs(%c : tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %t {
      transform.apply_patterns.linalg.fold_add_into_dest
    } : !op
    transform.yield
  }
}
