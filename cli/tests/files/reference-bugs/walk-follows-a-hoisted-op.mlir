// flags: --transform-interpreter
// `mlir-opt` crashes: its walk goes on from the `mulf`, which the action has moved out of the loop.
func.func @f(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %y = arith.addf %x, %x : f32
    %z = arith.mulf %y, %x : f32
    memref.store %z, %m[%i] : memref<8xf32>
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_sum(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["arith.addf"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @hoist(%op: !op {transform.readonly}) {
    %loop = transform.get_parent_op %op : (!op) -> !op
    transform.apply_licm to %loop : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.foreach_match in %f @is_sum -> @hoist : (!op) -> !op
    transform.yield
  }
}
