// flags: --transform-interpreter
// `mlir-opt` leaves an op without one of its operands, and fails with "null operand found".
func.func @padded(%x: tensor<?xf32>, %rest: index, %k: f32) -> tensor<?xf32> {
  %whole = tensor.pad %x low[0] high[%rest] {
  ^bb0(%i: index):
    tensor.yield %k : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %whole : tensor<?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    %same = transform.tensor.make_loop_independent %pad {num_loops = 0} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
