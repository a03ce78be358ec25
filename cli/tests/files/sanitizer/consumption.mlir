// flags: --transform-interpreter --allow-unregistered-dialect --split-input-file --verify-diagnostics
// A callee consumes through a handle of its own.
!op = !transform.any_op
// expected-note @below {{ancestor payload op}}
"t.outer"() ({
  // expected-note @below {{nested payload op}}
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @eat(%in: !op {transform.readonly}) {
    %outer = transform.structured.match ops{["t.outer"]} in %in : (!op) -> !op
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %outer : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{handle to invalidated ops}}
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    transform.include @eat failures(propagate) (%root) : (!op) -> ()
    // expected-error @below {{[use-after-consume]}}
    transform.annotate %inner "used" : !op
    transform.yield
  }
}

// -----

// A stale handle that is not used again is fine.
!op = !transform.any_op
"t.outer"() ({
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    transform.test_consume_operand %outer : !op
    transform.yield
  }
}

// -----

// Consuming what is nested leaves the op around it usable.
!op = !transform.any_op
"t.outer"() ({
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    transform.test_consume_operand %inner : !op
    transform.annotate %outer "used" : !op
    transform.yield
  }
}

// -----

// An iteration consumes an element that is still to come.
!op = !transform.any_op
// expected-note @below {{ancestor payload op}}
"t.outer"() ({
  // expected-note @below {{nested payload op}}
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    %both = transform.merge_handles %outer, %inner : !op
    transform.foreach %both : !op {
    // expected-note @below {{handle to invalidated ops}}
    ^bb0(%one: !op):
    // expected-error @below {{[use-after-consume]}}
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %one : !op
    }
    transform.yield
  }
}

// -----

// Inside a sequence, a handle is good until its ops are really consumed.
!op = !transform.any_op
"t.outer"() ({
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    transform.sequence %outer : !op failures(propagate) {
    ^bb0(%own: !op):
    transform.annotate %inner "used" : !op
    transform.test_consume_operand %own : !op
    }
    transform.yield
  }
}

// -----

// A value handle goes stale with its op.
!op = !transform.any_op
// expected-note @below {{ancestor op}}
// expected-note @below {{op defining the value as result #0}}
// expected-note @below {{payload value}}
%v = "t.outer"() : () -> i32
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    // expected-note @below {{invalidated handle}}
    %value = transform.get_result %outer[0] : (!op) -> !transform.any_value
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %outer : !op
    // expected-error @below {{[use-after-consume]}}
    transform.get_type %value : (!transform.any_value) -> !transform.type
    transform.yield
  }
}

// -----

// Ops that go one by one must not come before what they hold.
!op = !transform.any_op
// expected-note @below {{ancestor payload op}}
"t.outer"() ({
// expected-note @below {{descendant}}
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    %both = transform.merge_handles %outer, %inner : !op
    // expected-error @below {{[repeated-consume]}}
    // expected-note @below {{likely erased}}
    transform.test_consume_operand_each %both : !op
    transform.yield
  }
}

// -----

// One operand must not invalidate another.
!op = !transform.any_op
// expected-note @below {{ancestor payload op}}
"t.outer"() ({
  // expected-note @below {{nested payload op}}
  "t.inner"() : () -> ()
}) : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %outer = transform.structured.match ops{["t.outer"]} in %root : (!op) -> !op
    // expected-note @below {{handle to invalidated ops}}
    %inner = transform.structured.match ops{["t.inner"]} in %root : (!op) -> !op
    // expected-error @below {{[use-after-consume]}}
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %outer, %inner : !op, !op
    transform.yield
  }
}

// -----

// That holds for one handle that is given twice, even if it is empty.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %none = transform.structured.match ops{["t.missing"]} in %root : (!op) -> !op
    // expected-error @below {{associated with empty payload and invalidated}}
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %none, %none : !op, !op
    transform.yield
  }
}
