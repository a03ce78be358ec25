// flags: --transform-interpreter --verify-diagnostics
// Only a test of the candidate's own name, before all else, may keep a matcher from running.
func.func @f(%x: f32) {
  // expected-remark @below {{looked at}}
  %a = math.sin %x : f32
  // expected-remark @below {{looked at}}
  // expected-remark @below {{by the other handle}}
  %b = math.cos %a : f32
  // expected-remark @below {{by name}}
  %c = math.exp %b : f32
  // expected-remark @below {{looked at}}
  // expected-remark @below {{by the other handle}}
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @by_name(%op: !op {transform.readonly}, %other: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["math.log", "math.exp"] : !op
    transform.debug.emit_remark_at %op, "by name" : !op
    transform.yield %op : !op
  }
  transform.named_sequence @tests_late(%op: !op {transform.readonly}, %other: !op {transform.readonly}) -> !op {
    transform.debug.emit_remark_at %op, "looked at" : !op
    transform.match.operation_name %op ["math.sin"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @tests_other(%op: !op {transform.readonly}, %other: !op {transform.readonly}) -> !op {
    transform.match.operation_name %other ["builtin.module"] : !op
    transform.debug.emit_remark_at %op, "by the other handle" : !op
    transform.yield %op : !op
  }
  transform.named_sequence @leave(%op: !op {transform.readonly}) {
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.foreach_match in %f, %root @by_name -> @leave, @tests_late -> @leave, @tests_other -> @leave : (!op, !op) -> !op
    transform.yield
  }
}
