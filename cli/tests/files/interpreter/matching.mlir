// flags: --transform-interpreter --allow-unregistered-dialect --split-input-file --verify-diagnostics
// The first matcher that hits wins, and results are gathered.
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
  transform.named_sequence @keep(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %g, %all = transform.foreach_match in %f @product -> @keep : (!op) -> (!op, !op)
    %nall = transform.num_associations %all : (!op) -> !transform.param<i64>
    // expected-remark @below {{1 : i64}}
    transform.debug.emit_param_as_remark %nall : !transform.param<i64>
    %found = transform.collect_matching @product in %g : (!op) -> !op
    %nfound = transform.num_associations %found : (!op) -> !transform.param<i64>
    // expected-remark @below {{1 : i64}}
    transform.debug.emit_param_as_remark %nfound : !transform.param<i64>
    transform.yield
  }
}

// -----

// A PDL pattern follows producers and repeated operands.
!op = !transform.any_op
func.func @f(%a: i32, %b: i32) {
  %p = arith.muli %a, %a : i32
  %q = arith.muli %a, %b : i32
// expected-remark @below {{square}}
  %x = arith.extsi %p : i32 to i64
  %y = arith.extsi %q : i32 to i64
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.with_pdl_patterns %root : !op {
    ^bb0(%scope: !op):
      pdl.pattern @widened_square : benefit(1) {
        %x = operand
        %narrow = type : i32
        %square = operation "arith.muli"(%x, %x : !pdl.value, !pdl.value) -> (%narrow : !pdl.type)
        %value = result 0 of %square
        %wide = types
        %user = operation(%value : !pdl.value) -> (%wide : !pdl.range<type>)
        rewrite %user with "transform.dialect"
      }
      transform.sequence %scope : !op failures(propagate) {
      ^bb0(%all: !op):
        %found = pdl_match @widened_square in %all : (!op) -> !op
        transform.debug.emit_remark_at %found, "square" : !op
      }
    }
    transform.yield
  }
}

// -----

// Positions out of range are errors.
!op = !transform.any_op
// expected-note @below {{while considering}}
"t.op"() : () -> ()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["t.op"]} in %root : (!op) -> !op
    // expected-error @below {{position underflow}}
    transform.get_result %op[-1] : (!op) -> !transform.any_value
    transform.yield
  }
}
