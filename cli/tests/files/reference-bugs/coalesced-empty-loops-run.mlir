// flags: --transform-interpreter
// Nothing runs if `%n` is -2. `mlir-opt` runs -2 * -2 iterations.
func.func private @use(i32, i32)
func.func @f(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    scf.for %j = %c0 to %n step %c1 : i32 {
      func.call @use(%i, %j) : (i32, i32) -> ()
    } {inner}
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %inner = transform.structured.match ops{["scf.for"]} attributes {inner} in %root : (!op) -> !op
    %loop = transform.get_parent_op %inner : (!op) -> !transform.op<"scf.for">
    transform.loop.coalesce %loop : (!transform.op<"scf.for">) -> !transform.op<"scf.for">
    transform.yield
  }
}
