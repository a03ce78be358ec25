// flags: --transform-interpreter --verify-diagnostics=only-expected
// There are 256 iterations. `mlir-opt` counts them in `i8`, and runs none.
func.func private @use(i8, i8)
func.func @f() {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c16 = arith.constant 16 : i8
  scf.for %i = %c0 to %c16 step %c1 : i8 {
    scf.for %j = %c0 to %c16 step %c1 : i8 {
      func.call @use(%i, %j) : (i8, i8) -> ()
    } {inner}
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %inner = transform.structured.match ops{["scf.for"]} attributes {inner} in %root : (!op) -> !op
    %loop = transform.get_parent_op %inner : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{'scf.for' op cannot be coalesced: 'i8' cannot count all iterations}}
    transform.loop.coalesce %loop : (!transform.op<"scf.for">) -> !transform.op<"scf.for">
    transform.yield
  }
}
