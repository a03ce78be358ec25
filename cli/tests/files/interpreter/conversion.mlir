// flags: --transform-interpreter --reconcile-unrealized-casts
// Casts stay only where converted values meet the others, and a preserved handle follows its op.
!op = !transform.any_op
func.func @offset(%i: index, %x: f32) -> (i32, f64) {
  %one = arith.constant 1 : index
  %next = arith.addi %i, %one overflow<nsw> : index
  %narrow = arith.index_cast %next : index to i32
  %square = arith.mulf %x, %x fastmath<nnan,nsz> : f32
  %wide = arith.extf %square fastmath<contract> : f32 to f64
  return %narrow, %wide : i32, f64
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %sum = transform.structured.match ops{["arith.addi"]} in %f : (!op) -> !op
    transform.apply_conversion_patterns to %f {
      transform.apply_conversion_patterns.dialect_to_llvm "arith"
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter
    } {legal_dialects = ["llvm", "func"], preserve_handles} : !op
    transform.annotate %sum "followed" : !op
    transform.yield
  }
}
