// flags: --transform-interpreter
// `mlir-opt` defines `@f` twice, and then fails its own verifier.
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
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.outline %loop {func_name = "f"} : (!op) -> (!op, !op)
    transform.yield
  }
}
