// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` moves the first loop after the load of what it stores.
func.func @f(%a: memref<4xindex>, %b: memref<4xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %i, %a[%i] : memref<4xindex>
  }
  // expected-error @below {{the target would change places with this access to its memory}}
  %second = memref.load %a[%c1] : memref<4xindex>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %i, %b[%i] : memref<4xindex>
  }
  return %second : index
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %first, %second = transform.split_handle %t : (!op) -> (!op, !op)
    transform.loop.fuse_sibling %first into %second : (!op, !op) -> !op
    transform.yield
  }
}
