// flags: --transform-interpreter=disable-expensive-checks=true --allow-unregistered-dialect --split-input-file --verify-diagnostics
// Without the expensive checks, the consumed handle itself is still caught.
!op = !transform.any_op
"t.outer"() ({
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %outer : !op
    transform.annotate %inner "used" : !op
    // expected-error @below {{[use-after-consume]}}
    transform.annotate %outer "used" : !op
    transform.yield
  }
}
