// flags:
!op = !transform.any_op
!value = !transform.any_value
!size = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @tiling(%a: !op {transform.consumed}, %b: !op {transform.consumed}, %c: !op {transform.consumed},
      %d: !op {transform.consumed}, %n: !size {transform.readonly}) {
    %0:3 = transform.structured.tile_using_for %a tile_sizes [%n, 0, [4]] interchange = [1, 0] : (!op, !size) -> (!op, !op, !op)
  transform.structured.promote %b {mapping = [#gpu.memory_space<workgroup>], operands_to_promote = [0]} : (!transform.any_op) -> !transform.any_op
    %1:2 = transform.structured.tile_using_forall %b tile_sizes [2] num_threads *(%n) (mapping = [#gpu.thread<x>]) : (!op, !size) -> (!op, !op)
    %2:3 = transform.structured.multitile_sizes %c {dimension = 0, target_size = 4} : (!op) -> !size
    %3 = transform.structured.split %c after %2#2 {dimension = 0} : !op, !size
    %4 = transform.structured.split %3 after 16 {dimension = 1} : !op
    %5:2 = transform.structured.fuse %d interchange [1, 0] tile_sizes [0, 8] {apply_cleanup} : (!op) -> (!op, !op)
    transform.structured.vectorize %4 vector_sizes [%n, [4]] : !op, !size
    transform.yield
  }
  transform.named_sequence @matchers(%a: !op {transform.readonly}) {
    %0 = transform.match.structured failures(propagate) %a : (!op) -> !size {
    ^bb0(%op: !op):
      transform.match.structured.dim %op[except(-1)] {parallel} : !op
      transform.match.structured.input %op[all] {permutation} : !op
      %init = transform.match.structured.init %op[0] : (!op) -> !value
      %user = transform.match.structured.result %op[0] single : (!op) -> !op
      %size = transform.match.structured.dim %op[0, 1] : (!op) -> !size
      transform.match.structured.yield %size : !size
    }
    transform.match.structured %a : !op {
    ^bb0(%op: !op):
      transform.match.structured.body %op {passthrough} : !op
    }
    transform.yield
  }
  transform.named_sequence @others(%a: !op {transform.readonly}, %v: !value {transform.readonly}) {
    %0:2 = transform.structured.bufferize_to_allocation %a {bufferize_destination_only} : !op
    %1 = transform.func.cast_and_call @others(%v) -> %v after %a {
      transform.type_conversion.tensor.cast_shape_dynamic_dims ignore_dynamic_info
    } : (!op, !value, !value) -> !op
    %2:4 = transform.structured.tile_reduction_using_forall %1 by num_threads = [0, 4] mapping = [#gpu.thread<x>]
      : (!op) -> (!op, !op, !op, !op)
    transform.apply_patterns to %a {
      transform.apply_patterns.vector.transfer_to_scf full_unroll = true max_transfer_rank = 2
      transform.apply_patterns.vector.split_transfer_full_partial split_transfer_strategy = "vector-transfer"
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
    } : !op
    transform.yield
  }
}
