// flags: --transform-interpreter
// Each iteration frees its buffer. `mlir-opt` hoists the allocation alone, so the second iteration frees it again.
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f32
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : memref<4xf32>
    memref.store %one, %m[%i] : memref<4xf32>
    memref.dealloc %m : memref<4xf32>
  }
  return %one : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.bufferization.buffer_loop_hoisting %f : !op
    transform.yield
  }
}
