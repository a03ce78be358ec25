// flags: --transform-interpreter
// The outer loop spans 200, which `mlir-opt` divides as the `i8` -56.
func.func @f(%m: memref<i8>) {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c2 = arith.constant 2 : i8
  %c20 = arith.constant 20 : i8
  scf.for %i = %low to %high step %c20 : i8 {
    scf.for %j = %c0 to %c2 step %c1 : i8 {
      memref.store %i, %m[] : memref<i8>
    }
  } {target}
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}
