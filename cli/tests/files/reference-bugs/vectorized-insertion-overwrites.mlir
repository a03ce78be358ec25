// flags: --transform-interpreter
// Two elements are inserted, so element 3 stays 5. `mlir-opt` writes all four lanes, and it becomes 0.
func.func @put(%part: tensor<2xf32>, %whole: tensor<8xf32>) -> tensor<8xf32> {
  %r = tensor.insert_slice %part into %whole[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
func.func @main() -> f32 {
  %c3 = arith.constant 3 : index
  %part = arith.constant dense<1.0> : tensor<2xf32>
  %whole = arith.constant dense<5.0> : tensor<8xf32>
  %r = call @put(%part, %whole) : (tensor<2xf32>, tensor<8xf32>) -> tensor<8xf32>
  %x = tensor.extract %r[%c3] : tensor<8xf32>
  return %x : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %insert = transform.structured.match ops{["tensor.insert_slice"]} in %root : (!op) -> !op
    transform.structured.vectorize %insert vector_sizes [4] : !op
    transform.yield
  }
}
