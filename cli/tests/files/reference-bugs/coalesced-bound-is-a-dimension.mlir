// flags: --transform-interpreter --verify-diagnostics=only-expected
// No affine map can divide by `%n`, which is no symbol. `mlir-opt` makes one that does.
func.func @f(%m: memref<4x4xindex>) {
  affine.for %n = 0 to 4 {
    affine.for %i = 0 to 3 {
      affine.for %j = 0 to affine_map<(n) -> (n)>(%n) {
        affine.store %n, %m[%i, %j] : memref<4x4xindex>
      }
    } {target}
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{cannot be coalesced: its bound depends on an affine dimension}}
    transform.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}
