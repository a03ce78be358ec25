// flags: --transform-interpreter
// `mlir-opt` starts the second sum from an index that it computes after the inner loop.
func.func @f(%m: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %total = scf.for %j = %c0 to %c4 step %c1 iter_args(%sum = %i) -> index {
      %next = arith.addi %sum, %j : index
      scf.yield %next : index
    }
    memref.store %total, %m[%i] : memref<4xindex>
  } {target}
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.loop.unroll_and_jam %t {factor = 2} : !op
    transform.yield
  }
}
