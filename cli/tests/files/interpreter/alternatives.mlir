// flags: --transform-interpreter --allow-unregistered-dialect --split-input-file --verify-diagnostics
// A failed branch leaves no trace in the payload, and its scope has no parent.
!op = !transform.any_op
func.func @f(%a: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.subi %a, %a : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %kept = transform.alternatives %f : !op -> !op {
    ^bb0(%scope: !op):
      transform.apply_dce to %scope : !op
      %none = transform.get_parent_op %scope : (!op) -> !op
      transform.yield %none : !op
    }, {
    ^bb0(%scope: !op):
      %p = transform.structured.match ops{["arith.muli"]} in %scope : (!op) -> !op
      transform.yield %p : !op
    }
    %nkept = transform.num_associations %kept : (!op) -> !transform.param<i64>
    // expected-remark @below {{1 : i64}}
    transform.debug.emit_param_as_remark %nkept : !transform.param<i64>
    transform.yield
  }
}

// -----

// All branches fail.
!op = !transform.any_op
func.func @f(%a: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.subi %a, %a : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{all alternatives failed}}
    transform.alternatives %f : !op {
    ^bb0(%scope: !op):
    transform.match.operation_name %scope ["none"] : !op
    }
    transform.yield
  }
}

// -----

// A suppressed failure binds empty results.
!op = !transform.any_op
func.func @f(%a: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.subi %a, %a : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%scope: !op):
    %f = transform.structured.match ops{["func.func"]} in %scope : (!op) -> !op
    %a, %b = transform.split_handle %f : (!op) -> (!op, !op)
    %na = transform.num_associations %a : (!op) -> !transform.param<i64>
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %na : !transform.param<i64>
    }
    transform.yield
  }
}
