// flags: --transform-interpreter=disable-expensive-checks=true --verify-diagnostics=only-expected
// The action runs itself. `mlir-opt` overflows its stack, or with the expensive checks reports a stale handle.
func.func @f() {
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @any(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
  // expected-error @below {{recursion not allowed in named sequences}}
  transform.named_sequence @again(%op: !op {transform.consumed}) {
    transform.foreach_match restrict_root in %op @any -> @again : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    transform.foreach_match in %root @any -> @again : (!op) -> !op
    transform.yield
  }
}
