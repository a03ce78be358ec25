// flags: --transform-interpreter
// `mlir-opt` folds all four views, though only the last has its rows where the source does.
func.func @every_other_row(%m: memref<8x4xf32>) -> vector<2x4xf32> {
  %c0 = arith.constant 0 : index
  %view = memref.subview %m[0, 0] [4, 4] [2, 1] : memref<8x4xf32> to memref<4x4xf32, strided<[8, 1]>>
  %v = vector.load %view[%c0, %c0] : memref<4x4xf32, strided<[8, 1]>>, vector<2x4xf32>
  return %v : vector<2x4xf32>
}
func.func @dropped_middle(%m: memref<4x3x4xf32>, %v: vector<2x4xf32>) {
  %c0 = arith.constant 0 : index
  %view = memref.subview %m[0, 0, 0] [4, 1, 4] [1, 1, 1] : memref<4x3x4xf32> to memref<4x4xf32, strided<[12, 1]>>
  vector.store %v, %view[%c0, %c0] : memref<4x4xf32, strided<[12, 1]>>, vector<2x4xf32>
  return
}
func.func @split_row(%m: memref<3x8xf32>) -> vector<2x4xf32> {
  %c0 = arith.constant 0 : index
  %view = memref.expand_shape %m [[0], [1, 2]] output_shape [3, 2, 4] : memref<3x8xf32> into memref<3x2x4xf32>
  %v = vector.load %view[%c0, %c0, %c0] : memref<3x2x4xf32>, vector<2x4xf32>
  return %v : vector<2x4xf32>
}
func.func @window(%m: memref<8x4xf32>) -> vector<2x4xf32> {
  %c0 = arith.constant 0 : index
  %view = memref.subview %m[2, 0] [4, 4] [1, 1] : memref<8x4xf32> to memref<4x4xf32, strided<[4, 1], offset: 8>>
  %v = vector.load %view[%c0, %c0] : memref<4x4xf32, strided<[4, 1], offset: 8>>, vector<2x4xf32>
  return %v : vector<2x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %t {
      transform.apply_patterns.memref.fold_memref_alias_ops
    } : !op
    transform.yield
  }
}
