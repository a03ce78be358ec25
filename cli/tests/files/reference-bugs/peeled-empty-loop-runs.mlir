// flags: --transform-interpreter
// Nothing runs if `%n` is 0. `mlir-opt` runs the peeled iteration even then.
func.func private @use(index)
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    func.call @use(%i) : (index) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    transform.loop.peel %loop {peel_front = true} : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}
