// flags: --transform-interpreter --verify-diagnostics
// Pipelining the outer loop erases the inner one that the step had already made.
!op = !transform.any_op
func.func @nest(%k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c1 {
    scf.for %j = %c0 to %c64 step %c1 {
      %square = arith.mulf %k, %k : f32
    }
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    %pipelined = transform.loop.pipeline %loops : (!transform.op<"scf.for">) -> !op
    // expected-error @below {{a payload `scf.for` that no longer exists}}
    transform.annotate %pipelined "used" : !op
    transform.yield
  }
}
