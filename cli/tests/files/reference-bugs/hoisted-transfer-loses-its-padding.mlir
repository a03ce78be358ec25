// flags: --transform-interpreter
// The lane past the end joins the sum in `@overruns`, so it must be padding each time. `mlir-opt` hoists all three pairs.
func.func @overruns(%t: tensor<3xi32>) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %t) -> tensor<3xi32> {
    %v = vector.transfer_read %a[%c0], %zero : tensor<3xi32>, vector<4xi32>
    %sum = vector.reduction <add>, %v : vector<4xi32> into i32
    %new = vector.broadcast %sum : i32 to vector<4xi32>
    %w = vector.transfer_write %new, %a[%c0] : vector<4xi32>, tensor<3xi32>
    scf.yield %w : tensor<3xi32>
  }
  return %r : tensor<3xi32>
}
func.func @fits(%t: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %t) -> tensor<4xi32> {
    %v = vector.transfer_read %a[%c0], %zero : tensor<4xi32>, vector<4xi32>
    %sum = vector.reduction <add>, %v : vector<4xi32> into i32
    %new = vector.broadcast %sum : i32 to vector<4xi32>
    %w = vector.transfer_write %new, %a[%c0] : vector<4xi32>, tensor<4xi32>
    scf.yield %w : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}
func.func @lane_by_lane(%t: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %t) -> tensor<?xi32> {
    %v = vector.transfer_read %a[%c0], %zero : tensor<?xi32>, vector<4xi32>
    %new = arith.addi %v, %v : vector<4xi32>
    %w = vector.transfer_write %new, %a[%c0] : vector<4xi32>, tensor<?xi32>
    scf.yield %w : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %t : !op
    transform.yield
  }
}
