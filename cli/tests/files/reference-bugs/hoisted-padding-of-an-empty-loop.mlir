// flags: --transform-interpreter
// The loop never runs. `mlir-opt` makes room for -3 tiles.
func.func @f(%x: tensor<16xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0.0 : f32
  %r = scf.for %i = %c5 to %c2 step %c1 iter_args(%sum = %start) -> tensor<4xf32> {
    %tile = tensor.extract_slice %x[%i] [3] [1] : tensor<16xf32> to tensor<3xf32>
    %padded = tensor.pad %tile low[0] high[1] {
    ^bb0(%j: index):
      tensor.yield %zero : f32
    } : tensor<3xf32> to tensor<4xf32>
    %next = arith.addf %sum, %padded : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}
