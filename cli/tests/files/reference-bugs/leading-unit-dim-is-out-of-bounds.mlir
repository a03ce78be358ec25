// flags: --transform-interpreter
// Row 1 is past the end of the view, so the read gives its padding, 7, and the write does nothing: 7 + 1.
// `mlir-opt` drops that dimension and its check, reads the 1 that lies beyond and writes 5 there: 1 + 5.
func.func @swap(%m: memref<1x4xf32, strided<[4, 1]>>, %row: index, %new: vector<1x4xf32>) -> vector<1x4xf32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 7.0 : f32
  %old = vector.transfer_read %m[%row, %c0], %pad : memref<1x4xf32, strided<[4, 1]>>, vector<1x4xf32>
  vector.transfer_write %new, %m[%row, %c0] : vector<1x4xf32>, memref<1x4xf32, strided<[4, 1]>>
  return %old : vector<1x4xf32>
}
func.func @main() -> f32 {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %fives = arith.constant dense<5.0> : vector<1x4xf32>
  %m = memref.alloc() : memref<2x4xf32>
  linalg.fill ins(%one : f32) outs(%m : memref<2x4xf32>)
  %top = memref.subview %m[0, 0] [1, 4] [1, 1] : memref<2x4xf32> to memref<1x4xf32, strided<[4, 1]>>
  %old = call @swap(%top, %c1, %fives) : (memref<1x4xf32, strided<[4, 1]>>, index, vector<1x4xf32>) -> vector<1x4xf32>
  %read = vector.extract %old[0, 1] : f32 from vector<1x4xf32>
  %beyond = memref.load %m[%c1, %c1] : memref<2x4xf32>
  %x = arith.addf %read, %beyond : f32
  return %x : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.cast_away_vector_leading_one_dim
    } : !op
    transform.yield
  }
}
