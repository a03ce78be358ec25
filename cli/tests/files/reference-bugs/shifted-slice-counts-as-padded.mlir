// flags: --transform-interpreter
// The copy reads elements 1 to 3 of the pad. `mlir-opt` has it read the pad itself.
func.func @f(%x: tensor<8xf32>, %out: tensor<3xf32>) -> tensor<3xf32> {
  %zero = arith.constant 0.0 : f32
  %head = tensor.extract_slice %x[0] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %padded = tensor.pad %head low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<3xf32> to tensor<4xf32>
  %shifted = tensor.extract_slice %padded[1] [3] [1] : tensor<4xf32> to tensor<3xf32>
  %r = linalg.copy ins(%shifted : tensor<3xf32>) outs(%out : tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %new:3 = transform.structured.pad %t pad_to_multiple_of [4]
      {padding_values = [0.0 : f32, 0.0 : f32], padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
