// flags: --transform-interpreter
// With an `%end` of 100 there are 200 iterations, of which `mlir-opt` takes a signed remainder.
func.func @f(%m: memref<i8>, %end: i8) {
  %low = arith.constant -100 : i8
  %c1 = arith.constant 1 : i8
  scf.for %i = %low to %end step %c1 : i8 {
    memref.store %i, %m[] : memref<i8>
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.unroll %t {factor = 3} : !op
    transform.yield
  }
}
