// flags: --transform-interpreter --verify-diagnostics
// Nothing takes the place of these ops, so a handle drops them without a complaint.
!op = !transform.any_op
func.func @dissolve(%buffer: memref<1xf32>, %k: f32) {
  %never = arith.constant false
  scf.forall (%i) in (1) {
    memref.store %k, %buffer[%i] : memref<1xf32>
  }
  linalg.copy ins(%buffer : memref<1xf32>) outs(%buffer : memref<1xf32>)
  scf.if %never {
    linalg.fill ins(%k : f32) outs(%buffer : memref<1xf32>)
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %gone = transform.structured.match ops{["scf.forall", "linalg.copy", "scf.if"]} in %root : (!op) -> !op
    transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !op
    %count = transform.num_associations %gone : (!op) -> !transform.param<i64>
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %count : !transform.param<i64>
    transform.yield
  }
}
