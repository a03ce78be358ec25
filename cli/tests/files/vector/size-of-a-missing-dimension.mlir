// flags: --transform-interpreter
// Nothing is known of dimension 3 of a tensor of rank 1.
func.func @f(%t: tensor<?xf32>, %x: f32) -> tensor<?xf32> {
  %c3 = arith.constant 3 : index
  %padded = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %size = tensor.dim %padded, %c3 : tensor<?xf32>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %r = linalg.fill ins(%x : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    transform.structured.vectorize %t vector_sizes [4] : !op
    transform.yield
  }
}
