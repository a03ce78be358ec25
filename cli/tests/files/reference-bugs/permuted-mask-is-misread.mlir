// flags: --transform-interpreter
// The mask's dimensions are in the order of memory. `mlir-opt` takes its rows for those of the transposed vector.
!op = !transform.any_op
func.func @read(%from: memref<2x2xf32>, %pad: f32) -> vector<2x2xf32> {
  %zero = arith.constant 0 : index
  %first_row = vector.constant_mask [1, 2] : vector<2x2xi1>
  %read = vector.transfer_read %from[%zero, %zero], %pad, %first_row
    {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x2xf32>, vector<2x2xf32>
  return %read : vector<2x2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f { transform.apply_patterns.vector.transfer_to_scf full_unroll = true } : !op
    transform.yield
  }
}
