// flags: --transform-interpreter
// `mlir-opt` leaves the maps, the dimensions and the permutation as they were for two loops.
!matrix = tensor<2x3xf32>
func.func @f(%x: tensor<f32>, %out: !matrix) -> !matrix {
  %all = linalg.broadcast ins(%x : tensor<f32>) outs(%out : !matrix) dimensions = [0, 1] {target}
  %same = linalg.transpose ins(%all : !matrix) outs(%out : !matrix) permutation = [0, 1] {target}
  %r = linalg.elementwise kind=#linalg.elementwise_kind<exp> {target} ins(%same : !matrix) outs(%out : !matrix) -> !matrix
  return %r : !matrix
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.structured.flatten_elementwise %t : (!op) -> !op
    transform.yield
  }
}
