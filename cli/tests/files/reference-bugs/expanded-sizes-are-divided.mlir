// flags: --transform-interpreter
// 6 elements are seen as 2 × 3, so the second size is 3. `mlir-opt` works sizes out from the source's, and crashes on two dynamic ones.
func.func @columns(%m: memref<?xf32>, %rows: index, %columns: index) -> index {
  %grid = memref.expand_shape %m [[0, 1]] output_shape [%rows, %columns] : memref<?xf32> into memref<?x?xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %grid : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
  return %sizes#1 : index
}
func.func @main() -> f32 {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %m = memref.alloc(%c6) : memref<?xf32>
  %size = call @columns(%m, %c2, %c3) : (memref<?xf32>, index, index) -> index
  %n = arith.index_cast %size : index to i32
  %x = arith.sitofp %n : i32 to f32
  return %x : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.memref.expand_strided_metadata
    } : !op
    transform.yield
  }
}
