// flags: --transform-interpreter
// Nothing uses `%sum` after the op is folded away. `mlir-opt` fails to find a replacement for it all the same.
func.func @f(%x: index) -> index {
  %c0 = arith.constant 0 : index
  %r = arith.addi %x, %c0 : index
  return %r : index
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %sum = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    transform.sequence %f : !op failures(propagate) {
    ^bb0(%inner: !op):
      %parent = transform.get_parent_op %sum : (!op) -> !op
      transform.apply_patterns to %inner {
        transform.apply_patterns.canonicalization
      } : !op
    }
    transform.yield
  }
}
