// flags: --transform-interpreter
// Trailing dimensions of one element leave both the memref and the vector, if they are contiguous, fixed and in bounds.
func.func @inner(%m: memref<?x8x1x1xf32>, %s: memref<8x1xf32, strided<[4, 1]>>, %n: memref<8x1xf32>, %u: memref<1x1xf32>, %i: index, %k: vector<4x1xi1>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %0 = vector.transfer_read %m[%i, %i, %c0, %c0], %pad {in_bounds = [false, true, true]} : memref<?x8x1x1xf32>, vector<4x1x1xf32>
  vector.transfer_write %0, %m[%c0, %i, %c0, %i] {in_bounds = [true, true, true]} : vector<4x1x1xf32>, memref<?x8x1x1xf32>
  %1 = vector.transfer_read %s[%i, %c0], %pad {in_bounds = [true, true]} : memref<8x1xf32, strided<[4, 1]>>, vector<4x1xf32>
  vector.transfer_write %1, %n[%i, %i] {in_bounds = [true, false]} : vector<4x1xf32>, memref<8x1xf32>
  vector.transfer_write %1, %n[%i, %c0], %k {in_bounds = [true, true]} : vector<4x1xf32>, memref<8x1xf32>
  %2 = vector.transfer_read %n[%i, %c0], %pad {in_bounds = [true, true]} : memref<8x1xf32>, vector<4x[1]xf32>
  vector.transfer_write %2, %n[%c0, %c0] {in_bounds = [true, true]} : vector<4x[1]xf32>, memref<8x1xf32>
  %3 = vector.transfer_read %u[%c0, %c0], %pad : memref<1x1xf32>, vector<1x1xf32>
  vector.transfer_write %3, %n[%i, %c0] {in_bounds = [true, true]} : vector<1x1xf32>, memref<8x1xf32>
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.drop_inner_most_unit_dims_from_xfer_ops
    } : !op
    transform.yield
  }
}
