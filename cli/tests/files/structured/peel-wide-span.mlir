// flags: --transform-interpreter
// The loop spans 199, which no signed `i8` holds. Its whole steps end at 90.
func.func @f(%m: memref<i8>) {
  %low = arith.constant -100 : i8
  %high = arith.constant 99 : i8
  %c10 = arith.constant 10 : i8
  scf.for %i = %low to %high step %c10 : i8 {
    memref.store %i, %m[] : memref<i8>
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %loop = transform.cast %t : !op to !transform.op<"scf.for">
    %new:2 = transform.loop.peel %loop : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}
