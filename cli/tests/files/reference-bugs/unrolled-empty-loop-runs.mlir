// flags: --transform-interpreter
// Nothing runs if `%n` is -3. `mlir-opt` starts the remainder at -4, and runs it once.
func.func private @use(i32)
func.func @f(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  scf.for %i = %c0 to %n step %c3 : i32 {
    func.call @use(%i) : (i32) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.unroll %loop {factor = 2} : !op
    transform.yield
  }
}
