// flags: --transform-interpreter
// `mlir-opt` fails to legalize the loop.
func.func private @use(index)
func.func @f() {
  scf.forall (%i) in (4) {
    func.call @use(%i) : (index) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_conversion_patterns to %f {
      transform.apply_conversion_patterns.scf.scf_to_control_flow
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter
    } {illegal_dialects = ["scf"], legal_dialects = ["arith", "cf", "func"], partial_conversion} : !op
    transform.yield
  }
}
