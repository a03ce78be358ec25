// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` takes the constant for a step, and crashes.
func.func @f() {
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // expected-error @below {{'arith.constant' is not a transform op, so a script cannot run it}}
    %c0 = arith.constant 0 : index
    transform.yield
  }
}
