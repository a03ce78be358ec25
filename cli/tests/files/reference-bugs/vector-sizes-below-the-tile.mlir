// flags: --transform-interpreter --verify-diagnostics
// The first tile has 8 elements, of which vectors of 4 would fill half. `mlir-opt` goes on, and element 6 stays 5 in place of 1.
func.func @main() -> f32 {
  %c6 = arith.constant 6 : index
  %one = arith.constant 1.0 : f32
  %fives = arith.constant dense<5.0> : tensor<10xf32>
  // expected-error @below {{dimension 0 reaches 8, but its vector size is 4}}
  %ones = linalg.fill ins(%one : f32) outs(%fives : tensor<10xf32>) -> tensor<10xf32>
  %x = tensor.extract %ones[%c6] : tensor<10xf32>
  return %x : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %fill tile_sizes [8] : (!op) -> (!op, !op)
    transform.structured.vectorize %tile vector_sizes [4] : !op
    transform.yield
  }
}
