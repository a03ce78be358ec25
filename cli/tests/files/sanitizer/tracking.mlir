// flags: --transform-interpreter --allow-unregistered-dialect --split-input-file --verify-diagnostics
// An erasure with notice empties op and value handles.
!op = !transform.any_op
func.func @f(%a: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.subi %a, %a : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %p = transform.structured.match ops{["arith.muli"]} in %root : (!op) -> !op
    %v = transform.get_result %p[0] : (!op) -> !transform.any_value
    transform.apply_dce to %f : !op
    %d = transform.get_defining_op %v : (!transform.any_value) -> !op
    %np = transform.num_associations %p : (!op) -> !transform.param<i64>
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %np : !transform.param<i64>
    %nd = transform.num_associations %d : (!op) -> !transform.param<i64>
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %nd : !transform.param<i64>
    transform.yield
  }
}

// -----

// A gathered result is not dropped.
!op = !transform.any_op
func.func @f(%a: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.subi %a, %a : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %p = transform.structured.match ops{["arith.muli"]} in %root : (!op) -> !op
    %r = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    %order = transform.merge_handles %r, %f : !op
    %found = transform.foreach %order : !op -> !op {
    ^bb0(%scope: !op):
      transform.apply_dce to %scope : !op
      transform.yield %p : !op
    }
    // expected-error @below {{[dangling-handle]}}
    transform.annotate %found "used" : !op
    transform.yield
  }
}

// -----

// An action erases the next op of the walk.
!op = !transform.any_op
func.func @f(%a: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.subi %a, %a : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @product(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["arith.muli"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @sweep(%op: !op {transform.readonly}) {
    %f = transform.get_parent_op %op : (!op) -> !op
    transform.apply_dce to %f : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{[dangling-handle]}}
    transform.foreach_match in %f @product -> @sweep : (!op) -> !op
    transform.yield
  }
}

// -----

// A use in the next iteration keeps a handle alive.
!op = !transform.any_op
"t.box"() ({
// expected-note @below {{replaced op}}
// expected-note @below {{replacement value 0}}
  %0 = "t.old"() {replace_with_new_op = "t.new"} : () -> i32
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{must be updated}}
    %old = transform.structured.match ops{["t.old"]} in %root : (!op) -> !op
    %box = transform.structured.match ops{["t.box"]} in %root : (!op) -> !op
    %twice = transform.merge_handles %box, %box : !op
    transform.foreach %twice : !op {
    ^bb0(%b: !op):
    transform.annotate %old "used" : !op
    // expected-error @below {{[lost-replacement]}}
    // expected-note @below {{ran out}}
    transform.apply_patterns to %b { transform.apply_patterns.transform.test_patterns } : !op
    }
    transform.yield
  }
}
