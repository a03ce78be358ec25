// flags: --transform-interpreter
// `mlir-opt` calls the outer `@log`, not the one in `@library`.
func.func private @log()
module @library {
  func.func private @log()
}
func.func @f() {
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    transform.func.cast_and_call @library::@log before %t : (!op) -> !op
    transform.yield
  }
}
