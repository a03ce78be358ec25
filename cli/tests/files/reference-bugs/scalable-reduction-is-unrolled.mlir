// flags: --transform-interpreter
// The result has 2 × vscale lanes. `mlir-opt` computes lanes 0 and 1, and leaves all others 0.
func.func @sums(%v: vector<[2]x3xf32>, %acc: vector<[2]xf32>) -> vector<[2]xf32> {
  %r = vector.multi_reduction <add>, %v, %acc [1] : vector<[2]x3xf32> to vector<[2]xf32>
  return %r : vector<[2]xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.lower_multi_reduction lowering_strategy = "innerreduction"
    } : !op
    transform.yield
  }
}
