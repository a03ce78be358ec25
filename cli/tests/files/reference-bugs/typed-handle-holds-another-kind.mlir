// flags: --transform-interpreter --verify-diagnostics=only-expected
// The sum of constants is folded. `mlir-opt` leaves a constant in the handle to an `arith.addi`.
func.func @f() -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = arith.addi %c1, %c2 : index
  return %r : index
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %sum = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !transform.op<"arith.addi">
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } : !op
    // expected-error @below {{op uses a handle whose payload `arith.addi` has become a `arith.constant`}}
    transform.debug.emit_remark_at %sum, "here" : !transform.op<"arith.addi">
    transform.yield
  }
}
