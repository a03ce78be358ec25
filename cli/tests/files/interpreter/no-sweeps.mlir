// flags: --transform-interpreter
// With no iteration allowed, patterns do nothing, and that is no failure.
func.func @twice(%x: i32) -> i32 {
  %dead = arith.addi %x, %x : i32
  return %x : i32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } {max_iterations = 0} : !transform.any_op
    transform.yield
  }
}
