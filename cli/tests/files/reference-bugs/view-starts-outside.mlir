// flags: --transform-interpreter
// A read may start past the end, and gives its padding. `mlir-opt` makes a view there, which is invalid.
!op = !transform.any_op
func.func @padding(%from: memref<2xf32>, %pad: f32) -> vector<4xf32> {
  %two = arith.constant 2 : index
  %read = vector.transfer_read %from[%two], %pad : memref<2xf32>, vector<4xf32>
  return %read : vector<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f { transform.apply_patterns.memref.extract_address_computations } : !op
    transform.yield
  }
}
