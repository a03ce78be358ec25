// flags: --transform-interpreter --split-input-file
// One conversion takes `scf` through `cf` to `llvm`.
!op = !transform.any_op
func.func @pick(%c: i1, %a: si16, %b: si16, %n: index) -> si16 {
  %r = scf.if %c -> si16 { scf.yield %a : si16 } else { scf.yield %b : si16 }
  scf.for %i = %n to %n step %n {
    func.call @visit(%i) : (index) -> ()
  }
  return %r : si16
}
func.func private @visit(index)
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_conversion_patterns to %f {
      transform.apply_conversion_patterns.scf.scf_to_control_flow
      transform.apply_conversion_patterns.func.func_to_llvm
      transform.apply_conversion_patterns.dialect_to_llvm "cf"
      transform.apply_conversion_patterns.dialect_to_llvm "arith"
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter {index_bitwidth = 32}
    } {legal_dialects = ["llvm"]} : !op
    transform.yield
  }
}

// -----
// A loop's bounds are converted along with what it carries. The folds of `%two` and `%sum` lead to no legal op, and are undone.
!op = !transform.any_op
func.func @count(%n: index) -> index {
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  %r = scf.for %i = %one to %n step %two iter_args(%so_far = %n) -> index {
    %sum = arith.addi %one, %so_far : index
    scf.yield %sum : index
  }
  scf.for %i = %one to %n step %two {
    func.call @count(%i) : (index) -> index
  }
  return %r : index
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_conversion_patterns to %f {
      transform.apply_conversion_patterns.scf.structural_conversions
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter
    } {partial_conversion} : !op
    transform.yield
  }
}
