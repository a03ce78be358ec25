// flags: --canonicalize
// The body moves to the op of the static type.
func.func @f() -> tensor<?xindex> {
  %size = arith.constant 5 : index
  %r = tensor.generate %size {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %r : tensor<?xindex>
}
