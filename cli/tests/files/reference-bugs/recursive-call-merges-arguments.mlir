// flags: --transform-interpreter
// `mlir-opt` crashes. Callers from outside may pass two values.
module @payload {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %d = arith.subi %a, %b : i32
    %r = func.call @f(%d, %d) : (i32, i32) -> i32
    return %r : i32
  }
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %m = transform.get_parent_op %t : (!op) -> !op
    transform.func.deduplicate_func_args @f at %m : (!op) -> (!op, !op)
    transform.yield
  }
}
