// flags: --transform-interpreter --test-transform-dialect-erase-schedule
// The module stays, without its script.
func.func private @f()
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.annotate %t "seen" : !op
    transform.yield
  }
}
