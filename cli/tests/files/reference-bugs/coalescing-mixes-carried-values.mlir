// flags: --transform-interpreter --verify-diagnostics=only-expected
// The result is 9. `mlir-opt` makes `%row` change in every iteration, which gives 16.
func.func @f() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%row = %c1) -> index {
    %next = scf.for %j = %c0 to %c2 step %c1 iter_args(%sum = %row) -> index {
      %more = arith.addi %sum, %row : index
      scf.yield %more : index
    } {inner}
    scf.yield %next : index
  }
  return %r : index
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %inner = transform.structured.match ops{["scf.for"]} attributes {inner} in %root : (!op) -> !op
    %loop = transform.get_parent_op %inner : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{'scf.for' op starts no perfect nest}}
    transform.loop.coalesce %loop : (!transform.op<"scf.for">) -> !transform.op<"scf.for">
    transform.yield
  }
}
