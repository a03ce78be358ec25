// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` crashes.
func.func @f() {
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{failed to outline: a 'func.func' cannot stand in a function's body}}
    transform.loop.outline %f {func_name = "g"} : (!op) -> (!op, !op)
    transform.yield
  }
}
