// flags: --transform-interpreter --verify-diagnostics=only-expected
// The action erases its match and the op before it, and then an op that was visited replaces the next one.
func.func private @use(i32)
func.func @f(%a: i32) -> i32 {
  %sum = arith.addi %a, %a : i32
  func.call @use(%sum) : (i32) -> ()
  %square = arith.muli %a, %a : i32
  %unused = arith.subi %square, %a : i32
  %again = arith.addi %a, %a : i32
  return %again : i32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_difference(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["arith.subi"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @tidy(%op: !op {transform.readonly}) {
    %f = transform.get_parent_op %op : (!op) -> !op
    transform.apply_dce to %f : !op
    transform.apply_cse to %f : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    // expected-error @below {{an action replaced an op that the walk had still to visit}}
    transform.foreach_match in %root @is_difference -> @tidy : (!op) -> !op
    transform.yield
  }
}
