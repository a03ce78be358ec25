// flags: --transform-interpreter
// The call is looked at before the loop around it is unrolled. `mlir-opt` calls that a use of a stale handle.
func.func private @use(index)
func.func @f() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    func.call @use(%i) : (index) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %call = transform.structured.match ops{["func.call"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.sequence %loop : !op failures(propagate) {
    ^bb0(%inner: !op):
      %parent = transform.get_parent_op %call : (!op) -> !op
      transform.loop.unroll %inner {factor = 8} : !op
    }
    transform.yield
  }
}
