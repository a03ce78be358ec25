// flags: --transform-interpreter --verify-diagnostics=only-expected
// The new step would be 140. `mlir-opt` wraps it to -116, and erases the loop.
func.func private @use(i8)
func.func @f() {
  %c-100 = arith.constant -100 : i8
  %c70 = arith.constant 70 : i8
  %c100 = arith.constant 100 : i8
  scf.for %i = %c-100 to %c100 step %c70 : i8 {
    func.call @use(%i) : (i8) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{failed to unroll: a bound or the step would not fit in 'i8'}}
    transform.loop.unroll %loop {factor = 2} : !op
    transform.yield
  }
}
