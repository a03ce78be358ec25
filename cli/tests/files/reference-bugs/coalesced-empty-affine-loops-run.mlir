// flags: --transform-interpreter
// Nothing runs if `%n` is -2. `mlir-opt` runs -2 * -2 iterations.
func.func private @use(index)
func.func @f(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      func.call @use(%j) : (index) -> ()
    } {inner}
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %inner = transform.structured.match ops{["affine.for"]} attributes {inner} in %root : (!op) -> !op
    %loop = transform.get_parent_op %inner : (!op) -> !transform.op<"affine.for">
    transform.loop.coalesce %loop : (!transform.op<"affine.for">) -> !transform.op<"affine.for">
    transform.yield
  }
}
