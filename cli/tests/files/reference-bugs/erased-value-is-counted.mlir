// flags: --transform-interpreter
// The value is erased, so its handle is empty. `mlir-opt` counts garbage.
func.func @f(%x: index) {
  %a = arith.addi %x, %x : index
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %sum = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    %value = transform.get_result %sum[0] : (!op) -> !transform.any_value
    transform.apply_dce to %f : !op
    %count = transform.num_associations %value : (!transform.any_value) -> !transform.param<i64>
    transform.annotate %f "count" = %count : !op, !transform.param<i64>
    transform.yield
  }
}
