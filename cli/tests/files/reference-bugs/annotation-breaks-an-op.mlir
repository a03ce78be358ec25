// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` drops the value of the constant, and then fails its own verifier.
func.func @f() {
  // expected-error @below {{'arith.constant' op attribute 'value' failed to satisfy constraint: typed attribute}}
  %c0 = arith.constant 0 : index
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %zero = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    transform.annotate %zero "value" : !op
    transform.yield
  }
}
