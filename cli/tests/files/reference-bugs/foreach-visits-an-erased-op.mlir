// flags: --transform-interpreter --verify-diagnostics=only-expected
// The first iteration erases both sums. `mlir-opt` runs the second on the erased op.
func.func @f(%x: index) {
  %a = arith.addi %x, %x : index
  %b = arith.addi %a, %x : index
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %sums = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    transform.foreach %sums : !op {
    ^bb0(%sum: !op):
      // expected-error @below {{op uses a handle to a payload `arith.addi` that no longer exists}}
      %parent = transform.get_parent_op %sum {op_name = "func.func"} : (!op) -> !op
      transform.apply_dce to %parent : !op
    }
    transform.yield
  }
}
