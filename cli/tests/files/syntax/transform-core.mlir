// flags:
!op = !transform.any_op
!value = !transform.any_value
module attributes {transform.with_named_sequence} {
  transform.named_sequence @same(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
  transform.named_sequence @main(%root: !op {transform.consumed}) {
    %0 = transform.include @same failures(suppress) (%root) : (!op) -> !op
    %1 = transform.get_operand %0[except(0)] : (!op) -> !value
    %2 = transform.get_result %0[all] : (!op) -> !value
    %3 = transform.foreach %0 : !op -> !op {
    ^bb0(%each: !op):
      transform.yield %each : !op
    }
    transform.apply_conversion_patterns to %3 {
      transform.apply_conversion_patterns.func.func_to_llvm
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter {index_bitwidth = 32}
    } {legal_dialects = ["llvm"]} : !op
    %4 = transform.apply_registered_pass "canonicalize" with options = {"top-down" = false} to %0 : (!op) -> !op
    %5 = transform.structured.replace %4 {
      builtin.module {}
    } : (!op) -> !op
    transform.tune.alternatives<"choice"> selected_region = 0 {
      transform.yield
    }, {
      transform.yield
    }
    %6:2 = transform.foreach_match in %root @same -> @same : (!op) -> (!op, !op)
    transform.alternatives %6#0 : !op {
    ^bb0(%scope: !op):
    }, {
    ^bb0(%scope: !op):
    }
    transform.yield
  }
}
transform.with_pdl_patterns {
^bb0(%root: !op):
  sequence %root : !op failures(propagate) {
  ^bb0(%inner: !op):
  }
}
transform.sequence failures(propagate) {
^bb0(%root: !op):
  "transform.test_transform_op_with_regions"() ({
    "transform.test_branching_transform_op_terminator"()[^next] : () -> ()
  ^next:
    "transform.test_branching_transform_op_terminator"() : () -> ()
  }) : () -> ()
  transform.test_re_enter_region %root : !op {
  ^bb0(%again: !op):
    transform.yield
  }
}
