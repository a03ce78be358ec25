// flags: --transform-interpreter
// Nothing runs if `%n` is -1. `mlir-opt` starts the remainder at -2, and runs it once.
func.func private @use(index)
func.func @f(%n: index) {
  affine.for %i = 0 to %n {
    func.call @use(%i) : (index) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    transform.loop.unroll %loop {factor = 2} : !op
    transform.yield
  }
}
