// flags: --transform-interpreter --verify-diagnostics
// `mlir-opt` stores both iterations' values before either inner loop reads its own, so both rows get the second.
!op = !transform.any_op
func.func @rows(%scratch: memref<index>, %out: memref<2x2xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    memref.store %i, %scratch[] : memref<index>
    scf.for %j = %c0 to %c2 step %c1 {
      // expected-note @below {{this op uses the buffer}}
      %held = memref.load %scratch[] : memref<index>
      memref.store %held, %out[%i, %j] : memref<2x2xindex>
    }
  } {outer}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %outer = transform.structured.match attributes {outer} in %root : (!op) -> !op
    // expected-error @below {{overwrite each other's buffer}}
    transform.loop.unroll_and_jam %outer {factor = 2} : !op
    transform.yield
  }
}
