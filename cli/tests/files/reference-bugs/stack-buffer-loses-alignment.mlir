// flags: --transform-interpreter
// The buffer must be aligned to 64 bytes. `mlir-opt` makes an `alloca` without an alignment.
func.func @scratch(%x: f32, %i: index) -> f32 {
  %m = memref.alloc() {alignment = 64} : memref<16xf32>
  memref.store %x, %m[%i] : memref<16xf32>
  %y = memref.load %m[%i] : memref<16xf32>
  memref.dealloc %m : memref<16xf32>
  return %y : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.memref.alloc_to_alloca
    } : !op
    transform.yield
  }
}
